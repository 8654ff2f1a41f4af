--TEST--
Cycles through the factory, the destroy callback and an idle resource are collected
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Service
{
    public Pool $pool;

    public function make(): object
    {
        return (object) ['id' => 1];
    }

    public function drop(object $resource): void
    {
        announceDestroy($resource);
    }
}

$builders = [
    'factory closure' => fn (Service $s) => new Pool($s->make(...), 'announceDestroy'),
    'factory method' => fn (Service $s) => new Pool([$s, 'make'], 'announceDestroy'),
    'destroy' => fn (Service $s) => new Pool(numbered(), [$s, 'drop']),
    'resource' => function (Service $s) {
        $pool = loudPool();
        $pool->acquire()->get()->service = $s;
        return $pool;
    },
];
foreach ($builders as $name => $build) {
    $service = new Service();
    $service->pool = $build($service);
    $service->pool->acquire();
    $weak = WeakReference::create($service->pool);
    unset($service);
    echo "$name: ";
    gc_collect_cycles();
    var_dump($weak->get());
}
?>
--EXPECT--
factory closure: destroy 1
NULL
factory method: destroy 1
NULL
destroy: destroy 1
NULL
resource: destroy 1
NULL
