--TEST--
A fiber that is resumed, thrown into or destroyed inside a hook loses no permit
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

foreach (['socket', 'validate', 'reset'] as $hook) {
    foreach (['resumed', 'thrown into', 'destroyed', 'collected'] as $how) {
        $open = 0;
        $pool = new Pool(function () use (&$open): object {
            $open++;
            return new stdClass();
        }, function () use (&$open): void {
            $open--;
        }, 2, ...[$hook => fn () => Fiber::getCurrent() ? Fiber::suspend() : null]);
        $hook === 'socket' || $pool->acquire();

        $fiber = new Fiber(function (?object $cycle) use ($pool): void {
            try {
                $pool->with(fn () => null);
                echo 'went on, ';
            } catch (RuntimeException) {
                echo 'caught, ';
            }
        });
        $fiber->start($how === 'collected' ? (object) ['fiber' => $fiber] : null);
        echo "$how in $hook: ", capacity($pool), ' free, ';
        $pool->evict();
        match ($how) {
            'resumed' => $fiber->resume(),
            'thrown into' => $fiber->throw(new RuntimeException('stop')),
            default => $fiber = null,
        };
        gc_collect_cycles();
        echo capacity($pool), " free, $open open\n";
        $pool->close();
    }
}

$pool = new Pool(numbered(), announceDestroy(...), reset: fn () => Fiber::suspend());
(new Fiber(function () use ($pool): void {
    $pool->acquire();
    show($pool);
}))->start();
?>
--EXPECTF--
resumed in socket: 1 free, went on, 2 free, 2 open
thrown into in socket: 1 free, caught, 2 free, 2 open
destroyed in socket: 1 free, 2 free, 2 open
collected in socket: 1 free, 2 free, 2 open
resumed in validate: 1 free, went on, 2 free, 2 open
thrown into in validate: 1 free, Lanepool: the validate callback of pool #%d threw RuntimeException: stop in %s
went on, 2 free, 2 open
destroyed in validate: 1 free, 2 free, 2 open
collected in validate: 1 free, 2 free, 2 open
resumed in reset: 1 free, went on, 2 free, 2 open
thrown into in reset: 1 free, Lanepool: the reset callback of pool #%d threw RuntimeException: stop in %s
went on, 2 free, 2 open
destroyed in reset: 1 free, 2 free, 2 open
collected in reset: 1 free, 2 free, 2 open
Lanepool: the reset callback of pool #%d threw FiberError: %s
destroy 1
in use 0, idle 0, waiting 0
