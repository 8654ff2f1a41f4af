--TEST--
A resource past its lifetime is never handed out, idle or busy, and a lease is never cut short
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$destroyed = [];
$pool = new Pool(numbered(), function (object $resource) use (&$destroyed): void {
    $destroyed[] = $resource->id;
}, 1, maxLifetimeMs: 100);

$handle = $pool->acquire();
usleep(150_000);
show($pool);
echo "still leased: {$handle->get()->id}\n";
$handle->release();
echo 'destroyed: ', implode(' ', $destroyed), "\n";

$pool->acquire();
usleep(150_000);
echo 'after idling: ', $pool->acquire()->get()->id, "\n";

// A server drops connections at 300 ms. Age counts from the first use to just before the acquire.
$dropped = 0;
$seen = [];
while (count($seen) < 5) {
    $now = hrtime(true);
    $pool->with(function (object $resource) use ($now, &$dropped, &$seen): void {
        $seen[$resource->id] ??= hrtime(true);
        $dropped += (int) ($now - $seen[$resource->id] > 300_000_000);
    });
    usleep(1000);
}
echo "dropped under a caller: $dropped\n";

$lasting = new Pool(numbered(), maxLifetimeMs: 3_600_000);
$lasting->acquire();
echo 'within its lifetime: ', $lasting->acquire()->get()->id, "\n";
?>
--EXPECT--
in use 1, idle 0, waiting 0
still leased: 1
destroyed: 1
after idling: 3
dropped under a caller: 0
within its lifetime: 1
