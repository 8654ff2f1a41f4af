--TEST--
A pool, a lease and a waiting fiber are dropped in every order, also by the collector
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

function drop(string $order, bool $cyclic, int $ms): void
{
    $destroyed = $ended = 0;
    $pool = new AnyPool(destroy: function () use (&$destroyed): void {
        $destroyed++;
    });
    $parts = ['p' => $pool, 'l' => $pool->take()];
    $parts['f'] = start(function () use ($pool, $ms, &$ended): void {
        try {
            $pool->give($pool->take($ms));
        } catch (OxPHP\Shared\OperationTimeoutException | Async\TimeoutException) {
        } finally {
            $ended++;
        }
    });
    $weak = WeakReference::create($pool->inner);
    unset($pool);
    foreach (str_split($order) as $key) {
        $box = (object) ['part' => $parts[$key]];
        $box->cycle = $cyclic ? $box : null;
        unset($parts[$key], $box);
        $cyclic && gc_collect_cycles();
    }
    run();
    gc_collect_cycles();
    gc_collect_cycles();
    // Async\Pool never destroys a resource that was not released.
    if ($ended !== 1 || $destroyed !== (AnyPool::$async ? 0 : 1) || $weak->get()) {
        echo "$order, cyclic $cyclic, $ms ms: ended $ended, destroyed $destroyed, ", $weak->get() ? "kept\n" : "freed\n";
    }
}

AnyPool::each('every order', function (): void {
    foreach (['plf', 'pfl', 'lpf', 'lfp', 'fpl', 'flp'] as $order) {
        foreach ([[false, 0], [true, 0], [false, 2], [true, 2]] as [$cyclic, $ms]) {
            drop($order, $cyclic, $ms);
        }
    }
    echo "done\n";
});

AnyPool::each('the holder and its waiters are collected together', function (): void {
    $pool = new AnyPool();
    $ended = 0;
    foreach (range(1, 4) as $ignored) {
        start(function () use ($pool, &$ended): void {
            $self = Fiber::getCurrent();
            try {
                $lease = $pool->take();
                Fiber::suspend();
            } finally {
                $ended++;
                isset($lease) && $pool->give($lease);
            }
        });
    }
    unset($pool);
    gc_collect_cycles();
    run();
    echo "$ended ended\n";
});
?>
--EXPECT--
# every order
done
# the holder and its waiters are collected together
4 ended
