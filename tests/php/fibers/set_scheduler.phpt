--TEST--
setScheduler(), and a scheduler that counts its calls, throws or has no task
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable('the example loop'); ?>
--INI--
error_log=/dev/null
--FILE--
<?php
use Fibers\AnyPool;
use Fibers\Spy;

require __DIR__ . '/all.inc';

Lanepool\setScheduler($spy = new Spy());

AnyPool::each('a wait does not poll, and pins the scheduler', function () use ($spy): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $spy->calls = [];
    $pool->queue('a');
    array_map(pause(...), range(1, 20));
    attempt(fn () => Lanepool\setScheduler(null));
    Lanepool\setScheduler($spy);
    $pool->give($held);
    run();
    echo implode(' ', $spy->calls), "\n";
});

AnyPool::each('what it throws in a wait ends that wait', function () use ($spy): void {
    $pool = new AnyPool();
    $held = $pool->take();
    foreach (['currentTask', 'suspend'] as $spy->failing) {
        $pool->queue('a');
    }
    $pool->give($held);
    $pool->showCapacity();
});

AnyPool::each('a failed resume() strands no other task', function () use ($spy): void {
    $pool = new AnyPool(2);
    $held = [$pool->take(), $pool->take()];
    $first = start(fn () => $pool->borrow('a'));
    $pool->queue('b', 'c');
    $spy->failing = 'resume';
    $pool->inner->close();
    run();
    $first->resume();
    array_map($pool->give(...), $held);
});

AnyPool::each('nor does a failed setTimer()', function () use ($spy): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $spy->failing = 'setTimer';
    spawn(fn () => $pool->borrow('a', LONG_MS));
    pause();
    echo in_array('keepAlive', array_slice($spy->calls, -2)) ? "kept alive\n" : "not kept alive\n";
    $pool->give($held);
    run();
    Lanepool\setScheduler(null);
    Lanepool\setScheduler($spy);
});

AnyPool::each('with no task a wait blocks', function () use ($spy): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $spy->hasTask = false;
    spawn(fn () => $pool->borrow('limited', 5));
    spawn(fn () => $pool->borrow('unlimited'));
    spawn(fn () => $pool->give($held));
    run();
    $spy->hasTask = true;
});

echo "# with no scheduler too\n";
Lanepool\setScheduler(null);
$pool = new AnyPool();
$held = $pool->take();
start(fn () => $pool->borrow('fiber'));

echo "# the example's onTaskEnd()\n";
spawn(function (): void {
    exampleLoop()->onTaskEnd(fn () => print("task ended\n"));
    throw new Exception('from the task');
});
attempt(run(...));
?>
--EXPECT--
# a wait does not poll, and pins the scheduler
Error: The scheduler cannot be changed while tasks wait for a pool
a got 1
currentTask suspend resume
# what it throws in a wait ends that wait
a: currentTask failed
a: suspend failed
capacity 1
# a failed resume() strands no other task
b: closed
c: closed
a: closed
# nor does a failed setTimer()
kept alive
a got 1
# with no task a wait blocks
limited: timeout
unlimited: deadlock
# with no scheduler too
fiber: deadlock
# the example's onTaskEnd()
task ended
Exception: from the task
