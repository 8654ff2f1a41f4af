--TEST--
Pool, handle, resource and a suspended fiber go in every order, plainly or by the collector
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

function orders(array $items): iterable
{
    if (!$items) {
        yield [];
    }
    foreach ($items as $index => $item) {
        foreach (orders(array_diff_key($items, [$index => 0])) as $rest) {
            yield [$item, ...$rest];
        }
    }
}

function build(array &$destroyed, bool $cyclic): array
{
    $pool = new Pool(numbered(), function ($resource) use (&$destroyed) {
        $destroyed[] = $resource->id;
    }, 3);
    $handle = $pool->acquire();
    $fiber = new Fiber(fn () => $pool->with(fn () => Fiber::suspend()));
    $fiber->start();
    $pool->acquire();

    $resource = $handle->get();
    $parts = compact('pool', 'handle', 'resource', 'fiber');
    if ($cyclic) {
        $resource->parts = $parts;
    }
    return $parts;
}

$runs = 0;
foreach ([false, true] as $cyclic) {
    foreach (orders(['pool', 'handle', 'resource', 'fiber']) as $order) {
        $destroyed = [];
        $parts = build($destroyed, $cyclic);
        $weak = WeakReference::create($parts['pool']);
        foreach ($order as $name) {
            unset($parts[$name]);
            gc_collect_cycles();
        }
        gc_collect_cycles();
        sort($destroyed);
        if ($destroyed !== [1, 2, 3] || $weak->get()) {
            echo implode(' ', $order), ': destroyed ', implode(' ', $destroyed), "\n";
        }
        $runs++;
    }
}
echo "$runs orders\n";
?>
--EXPECT--
48 orders
