<?php

declare(strict_types=1);

use OxPHP\Shared\Pool;

/** A factory of objects whose `id` counts from 1. */
function numbered(): Closure
{
    $count = 0;
    return static function () use (&$count): object {
        return (object) ['id' => ++$count];
    };
}

function announceDestroy(object $resource): void
{
    echo "destroy {$resource->id}\n";
}

/** A pool of numbered objects that prints each destruction. */
function loudPool(int $maxSize = 2, int $idleTimeoutMs = 300_000): Pool
{
    return new Pool(numbered(), announceDestroy(...), $maxSize, $idleTimeoutMs);
}

function show(Pool $pool): void
{
    $stats = $pool->stats();
    echo "in use {$stats->inUse()}, idle {$stats->idle()}, waiting {$stats->waiting()}\n";
}

/** Prints what `$action` throws. */
function attempt(callable $action): void
{
    try {
        $action();
        echo "nothing thrown\n";
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}

/** Leases as much as the pool gives, releases it in order, and returns how many that was. */
function capacity(Pool $pool): int
{
    $handles = [];
    while ($handle = $pool->tryAcquire()) {
        $handles[] = $handle;
    }
    foreach ($handles as $handle) {
        $handle->release();
    }
    return count($handles);
}

/** Raises a real fatal error: PHP bails out, and skips every destructor. */
function fatal(): never
{
    eval('function fatal() {}');
}

/** Runs `$action` from a signal handler, once a caller is blocked on `$pool`. */
function whenWaiting(Pool $pool, callable $action): void
{
    pcntl_async_signals(true);
    pcntl_signal(SIGALRM, static function () use ($pool, $action): void {
        if ($pool->stats()->waiting() === 0) {
            pcntl_alarm(1);
            return;
        }
        $action();
    });
    pcntl_alarm(1);
}

/** Forks, runs `$action` in the child, which then exits as a script does, and waits for that. */
function inChild(callable $action): void
{
    if (forked()) {
        $action();
        exit(0);
    }
}

/** Forks. True in the child; false in the parent, once the child has ended. */
function forked(): bool
{
    $child = pcntl_fork();
    if ($child === 0) {
        return true;
    }
    pcntl_waitpid($child, $status);
    echo $status === 0 ? "child ended\n" : "child failed with status $status\n";
    return false;
}

/** Sleeps until a slot that is idle now has passed a timeout of `$ms`, and been marked. */
function outlastIdleTimeout(int $ms): void
{
    usleep(($ms + (getenv('USE_ZEND_ALLOC') === '0' ? 1500 : 500)) * 1000);
}
