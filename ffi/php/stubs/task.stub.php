<?php

/** @generate-class-entries */

namespace Lanepool;

/**
 * Tells the extension that a task has ended. It is no part of the API.
 *
 * @strict-properties
 * @not-serializable
 */
final class TaskEnd
{
    private function tell(mixed ...$ignored): void
    {
    }
}
