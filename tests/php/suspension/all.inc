<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- each test needs both the functions and its loop

require strtr(__DIR__, ['/suspension' => '/fibers']) . '/all.inc';

getenv('LANEPOOL_TABLE') || putenv('LANEPOOL_TABLE=s' . (int) onRevolt() . basename(get_included_files()[0], '.php'));

require __DIR__ . '/../auto_pool/drivers.inc';
require __DIR__ . '/Gate.inc';
require __DIR__ . '/Relay.inc';

/** Runs `$test` on each server, without and with TLS, with a table of the rows 'a', 'b' and 'c'. */
function onEachGate(Closure $test, array $only = ['pgsql', 'mysql']): void
{
    onEachLink(function () use ($test): void {
        $test(new Suspension\Gate(), table());
        run();
    }, $only);
}

/** Named arguments are pool options. */
function linked(array $options = [], string $more = '', mixed ...$pool): Lanepool\PDO
{
    foreach ($pool as $name => $value) {
        $options[constant('Lanepool\PDO::ATTR_POOL_' . strtoupper($name))] = $value;
    }
    return new Lanepool\PDO(linkDsn() . $more, options: $options + linkOptions());
}

/** Starts a task, whose fiber returns what `$body` returns or throws. */
function launch(Closure $body): Fiber
{
    return start(function () use ($body): mixed {
        try {
            return $body();
        } catch (Throwable $error) {
            return $error;
        }
    });
}

function outcome(Fiber $task): mixed
{
    pauseUntil($task->isTerminated(...));
    return $task->getReturn();
}

/** Whether another task got to run during `$action`. */
function interleaves(Closure $action): bool
{
    $hasRun = false;
    spawn(function () use (&$hasRun): void {
        $hasRun = true;
    });
    $action();
    $didRun = $hasRun;
    pauseUntil(function () use (&$hasRun): bool {
        return $hasRun;
    });
    return $didRun;
}

function nap(): string
{
    return pick(null, 'SELECT pg_sleep(0.2)', 'SELECT SLEEP(0.2)');
}
