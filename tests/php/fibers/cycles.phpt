--TEST--
A cycle of waits among fibers ends with one error, and does not form again
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use OxPHP\Shared\DeadlockException;
use OxPHP\Shared\Pool;

require __DIR__ . '/all.inc';

/** Has 12 fibers use both pools at once, half of them in each order. */
function crowd(Pool $one, Pool $other): void
{
    $served = 0;
    foreach (range(1, 12) as $number) {
        [$first, $second] = $number % 2 ? [$one, $other] : [$other, $one];
        spawn(function () use ($first, $second, &$served): void {
            try {
                $first->with(function () use ($second): void {
                    pause();
                    $second->with(pause(...));
                });
                $served++;
            } catch (DeadlockException $error) {
                echo $error->getMessage(), "\n";
            }
        });
    }
    run();
    echo "served $served\n";
}

echo "# one pool\n";
$pool = new Pool(numbered(), maxSize: 3);
crowd($pool, $pool);
crowd($pool, $pool);

echo "# two pools\n";
$pools = [new Pool(numbered(), maxSize: 2, name: 'read'), new Pool(numbered(), maxSize: 2, name: 'write')];
crowd(...$pools);
crowd(...$pools);

echo "# a handle may be another fiber's by now\n";
$pool = new Pool(numbered(), maxSize: 2);
$handles = [];
foreach ([1, 2] as $producer) {
    spawn(function () use ($pool, &$handles): void {
        $handles[] = $pool->acquire();
        pause();
        $pool->with(fn () => print "served\n");
    });
}
$start = hrtime(true);
pauseUntil(fn (): bool => hrtime(true) > $start + 250_000_000);
$handles = [];
run();
?>
--EXPECTF--
# one pool
Pool #%d: a cycle of waits: each holder of pool #%d waits for another of its permits
served 11
served 12
# two pools
Pool "%s": a cycle of waits: each holder of pools %r("read" and "write"|"write" and "read")%r waits for another of them
served 11
served 12
# a handle may be another fiber's by now
served
served
