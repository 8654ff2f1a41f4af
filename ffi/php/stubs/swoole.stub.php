<?php

/** @generate-class-entries */

namespace Lanepool;

/**
 * A Swoole coroutine that waits, and what Swoole's loop calls. It is no part of the API.
 *
 * @strict-properties
 * @not-serializable
 */
final class SwooleTask
{
    private static function onTimer(mixed ...$ignored): void
    {
    }

    private static function onTurn(): void
    {
    }
}
