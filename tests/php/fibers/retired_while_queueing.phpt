--TEST--
A wait for the place of a resource that time has just retired keeps the loop alive
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/all.inc';

// The maintenance thread must retire a resource in the very moment that it is asked for, which
// happens about once a second. A loop that then stops makes acquire() throw a DeadlockException.
foreach (['idleTimeoutMs', 'maxLifetimeMs'] as $timer) {
    $made = 0;
    $factory = function () use (&$made): object {
        return (object) ++$made;
    };
    $pools = array_map(fn () => new Pool($factory, ...['maxSize' => 1, $timer => 1]), range(1, 200));
    for ($end = hrtime(true) + 1_500_000_000; hrtime(true) < $end || $made <= count($pools);) {
        for ($until = hrtime(true) + mt_rand(0, 20_000); hrtime(true) < $until;);
        $pools[array_rand($pools)]->acquire()->release();
    }
    echo "$timer: every acquire was served\n";
}
?>
--EXPECT--
idleTimeoutMs: every acquire was served
maxLifetimeMs: every acquire was served
