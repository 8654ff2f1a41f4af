--TEST--
Each fiber has its own values, also in hot loops and private properties of a parent
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$counter = new class extends Counter {
    private int $depth = 100;
};
$counter->count = 7;
$fibers = array_map(fn (int $step) => Counter::start(function () use ($counter, $step): void {
    for ($i = 0; $i < 300; $i++) {
        $counter->count += $step;
        $counter->value[] = $step;
        $counter->shared++;
        $depth = $counter->deepen();
        Fiber::suspend();
    }
    echo $counter->count, ' ', array_sum($counter->value), " $depth\n";
}), [1, 2, 3]);
for ($i = 0; $i < 300; $i++) {
    array_map(fn (Fiber $fiber) => $fiber->resume(), $fibers);
}
echo json_encode($counter), ' ', $counter->deepen(), "\n";

$clone = clone $counter;
Counter::start(fn () => $clone->count++);
echo "clone $clone->count, original $counter->count\n";
?>
--EXPECT--
300 300 300
600 600 300
900 900 300
{"count":7,"value":null,"latest":"first","shared":900} 1
clone 8, original 7
