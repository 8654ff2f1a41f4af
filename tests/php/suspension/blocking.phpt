--TEST--
No other task runs where the program cannot expect it
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate): void {
    $db = linked();
    $nap = fn () => one($db, nap());
    same(interleaves($nap), true);
    same(interleaves(fn () => one(linked(suspend: false), nap())), false);
    same(interleaves(fn () => same(linked(min: 2)->getPoolStats()['idle'], 2)), false);
    same(interleaves(fn () => new class ($nap) {
        public function __construct(private Closure $action)
        {
        }

        public function __destruct()
        {
            ($this->action)();
        }
    }), false);
    same(interleaves(function () use ($nap): void {
        ob_start(fn () => [$nap(), ''][1]);
        ob_end_flush();
    }), false);
});
?>
--EXPECT--
done
