<?php

declare(strict_types=1);

use Async\Pool;

/** A factory of the integers from 1. */
function counting(): Closure
{
    $count = 0;
    return static function () use (&$count): int {
        return ++$count;
    };
}

/** A callback that prints `$what` and the resource, and rejects those in `$rejected`. */
function says(string $what, int ...$rejected): Closure
{
    return static function (int $resource) use ($what, $rejected): bool {
        echo "$what $resource\n";
        return !in_array($resource, $rejected, true);
    };
}

function counts(Pool $pool): void
{
    echo count($pool), " = {$pool->idleCount()} idle + {$pool->activeCount()} active\n";
}

/** Acquires as much as the pool gives, and returns it. */
function takeAll(Pool $pool): array
{
    $resources = [];
    while (($resource = $pool->tryAcquire()) !== null) {
        $resources[] = $resource;
    }
    return $resources;
}

/** Prints the messages of what `$action` throws, and of its previous exceptions. */
function chain(callable $action): void
{
    $messages = [];
    try {
        $action();
    } catch (Throwable $error) {
        for (; $error; $error = $error->getPrevious()) {
            $messages[] = $error->getMessage();
        }
    }
    echo 'thrown: ', implode(' < ', $messages), "\n";
}

/** Polls until `$condition` gives something other than null or false, and returns that. */
function eventually(callable $condition): mixed
{
    for ($deadline = time() + 30; time() < $deadline; usleep(2000)) {
        if (($result = $condition()) !== null && $result !== false) {
            return $result;
        }
    }
    throw new LogicException('The condition never held');
}
