<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use Illuminate\Contracts\Queue\Job as QueuedJob;

/** A queue job that runs the next of a test's closures. */
final class Job
{
    /** @var list<Closure(): mixed> */
    public static array $bodies = [];

    public function fire(QueuedJob $job): void
    {
        $job->delete();
        array_shift(self::$bodies)();
    }
}
