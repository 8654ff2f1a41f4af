--TEST--
With no scheduler, a blocked acquire has its reservation, and learns of a close or an open breaker
--EXTENSIONS--
pcntl
posix
--FILE--
<?php
use Async\Pool;
use Lanepool\ThresholdStrategy;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

/** Runs `$action` in a signal handler that has interrupted an acquire. */
function duringWait(Pool $pool, callable $action): void
{
    $signaller = pcntl_fork();
    if ($signaller === 0) {
        for ($sent = 0; $sent < 1500; $sent++) {
            posix_kill($GLOBALS['parent'], SIGUSR1);
            usleep(20_000);
        }
        exit;
    }
    pcntl_signal(SIGUSR1, function () use ($action, &$done): void {
        if (!$done && (debug_backtrace()[1]['function'] ?? '') === 'acquire') {
            $done = true;
            $action();
        }
    });
    attempt(fn () => print('got ' . $pool->acquire(30_000) . "\n"));
    posix_kill($signaller, SIGTERM);
    pcntl_waitpid($signaller, $status);
}

$parent = getmypid();
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, fn () => null);

$pool = new Pool(counting(), max: 2);
takeAll($pool);
duringWait($pool, function () use ($pool): void {
    $pool->release(2);
    var_dump($pool->tryAcquire());
    counts($pool);
    $pool->release(1);
    var_dump($pool->tryAcquire());
});
duringWait($pool, function () use ($pool): void {
    $pool->deactivate();
    $pool->release(1);
});
counts($pool);
$pool->activate();
takeAll($pool);

$pool->setCircuitBreakerStrategy($strategy = new ThresholdStrategy(1, 86_400_000));
duringWait($pool, fn () => $strategy->reportFailure($pool, new Error()));
$pool->activate();
duringWait($pool, $pool->close(...));
?>
--EXPECT--
NULL
2 = 1 idle + 1 active
int(1)
got 2
nothing thrown
Async\ServiceUnavailableException: Service is unavailable (circuit breaker is open)
2 = 1 idle + 1 active
Async\ServiceUnavailableException: Service is unavailable (circuit breaker is open)
Async\PoolException: Pool is closed
