--TEST--
A hook may close, invalidate or shrink its pool, or run the collector
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

foreach (['socket', 'validate', 'reset'] as $hook) {
    foreach (['close', 'invalidate', 'resize'] as $method) {
        $open = 0;
        $armed = false;
        $pool = new Pool(function () use (&$open): object {
            $open++;
            return new stdClass();
        }, function () use (&$open): void {
            $open--;
        }, 2, ...[$hook => function () use (&$pool, &$armed, $method): void {
            if ($armed) {
                $armed = false;
                $method === 'resize' ? $pool->resize(1) : $pool->$method();
                gc_collect_cycles();
            }
        }]);
        $hook === 'socket' ? $pool->acquire()->discard() : capacity($pool);
        $armed = true;
        try {
            $pool->with(fn () => null);
            $free = capacity($pool);
        } catch (OxPHP\Shared\ClosedException) {
            $free = 0;
        }
        echo "$method in $hook: $free free, $open open, {$pool->stats()->inUse()} in use\n";
        $pool->close();
    }
}
?>
--EXPECT--
close in socket: 0 free, 0 open, 0 in use
invalidate in socket: 2 free, 2 open, 0 in use
resize in socket: 1 free, 1 open, 0 in use
close in validate: 0 free, 0 open, 0 in use
invalidate in validate: 2 free, 2 open, 0 in use
resize in validate: 1 free, 1 open, 0 in use
close in reset: 0 free, 0 open, 0 in use
invalidate in reset: 2 free, 2 open, 0 in use
resize in reset: 1 free, 1 open, 0 in use
