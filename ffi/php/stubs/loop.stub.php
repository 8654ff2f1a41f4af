<?php

/** @generate-class-entries */

namespace Lanepool;

/**
 * What the closures that a scheduler gets are made from. It is no part of the API.
 *
 * @strict-properties
 * @not-serializable
 */
final class LoopCallbacks
{
    private static function onTimer(mixed ...$ignored): void
    {
    }

    private static function onReadable(mixed ...$ignored): void
    {
    }

    private static function resumeNext(): void
    {
    }
}
