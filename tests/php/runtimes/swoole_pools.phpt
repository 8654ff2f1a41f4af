--TEST--
Swoole: a wait for a Shared\Pool or an Async\Pool yields its coroutine
--INI--
extension=swoole
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE');
?>
--FILE--
<?php
use Fibers\AnyPool;
use Swoole\Coroutine;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/../fibers/AnyPool.inc';
require __DIR__ . '/../fibers/Dropped.inc';
require __DIR__ . '/swoole.inc';

$driver = 'no database';

/** Gives the id of what it borrowed, or the class of what that threw. */
function borrow(AnyPool $pool, int $ms = 0): int|string
{
    try {
        $lease = $pool->take($ms);
    } catch (Throwable $error) {
        return $error::class;
    }
    $id = ($lease instanceof OxPHP\Shared\Pool\Handle ? $lease->get() : $lease)->id;
    $pool->give($lease);
    return $id;
}

function check(string $title, Closure $case): void
{
    foreach ([false, true] as AnyPool::$async) {
        runWith(0, $case);
        runWith(allHooks(), $case);
    }
    echo "$title\n";
}

check('in order of arrival, and a release does not switch', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $served = [];
    foreach (range(1, 50) as $number) {
        $last = spawn(function () use ($pool, $number, &$served): void {
            $lease = $pool->take($number % 2 * 3_600_000);
            $served[] = $number;
            $pool->give($lease);
        });
    }
    $pool->give($held);
    same($served, []);
    $last->pop();
    same($served, range(1, 50));
});

check('a timeout, which outlasts the clearing of timers', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $patient = spawn(fn () => borrow($pool, 3_600_000));
    $hasty = spawn(fn () => borrow($pool, 20));
    Swoole\Timer::clearAll();
    same(str_ends_with($hasty->pop(), 'TimeoutException'), true);
    $pool->give($held);
    same($patient->pop(), 1);
});

check('cancelled while queued, and once granted', function (): void {
    $pool = new AnyPool();
    foreach ([[false, false], [false, true], [true, false], [true, true]] as [$granted, $throws]) {
        $held = $pool->take();
        $first = spawn(fn () => borrow($pool), $id);
        $second = spawn(fn () => borrow($pool));
        $granted && $pool->give($held);
        Coroutine::cancel($id, $throws);
        $granted || $pool->give($held);
        same([$first->pop(), $second->pop()], [Coroutine\CanceledException::class, 1]);
    }
});

check('resumed for nothing', function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $waiter = spawn(fn () => borrow($pool), $id);
    Coroutine::resume($id);
    same($waiter->isEmpty(), true);
    $pool->give($held);
    same($waiter->pop(), 1);
});

check('factories yield side by side', function (): void {
    $gate = new Coroutine\Channel();
    $pool = new AnyPool(2, fn (): object => (object) ['id' => $gate->pop()]);
    $borrowers = [spawn(fn () => borrow($pool)), spawn(fn () => borrow($pool))];
    same($gate->stats()['consumer_num'], 2);
    $gate->push(7);
    $gate->push(8);
    same([$borrowers[0]->pop(), $borrowers[1]->pop()], [7, 8]);
});

check('a release in a destructor has its hook run on the loop', function (): void {
    $other = new AnyPool();
    $held = $other->take();
    $resets = 0;
    $pool = new AnyPool(reset: function () use ($other, &$resets): bool {
        $resets++;
        return borrow($other) === 1;
    });
    $lease = $pool->take();
    Fibers\Dropped::now(fn () => $pool->give($lease));
    sleepUntil(function () use (&$resets): bool {
        return $resets === 1;
    });
    $other->give($held);
    same(borrow($pool), 1);
});

check("one coroutine's yield in a destructor blocks no other's wait", function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    $gate = new Coroutine\Channel();
    spawn(fn () => Fibers\Dropped::now(fn () => $gate->pop()));
    $waiter = spawn(fn () => borrow($pool));
    $pool->give($held);
    same($waiter->pop(), 1);
    $gate->push(true);
});

check('a wait for another process keeps the loop alive', function (): void {
    $pool = new AnyPool(name: 'swoole', scope: Lanepool\Scope::Host);
    $name = 'swoole' . getmypid() . (AnyPool::$async ? 'a' : 's');
    $holder = '$pool = new Async\Pool(fn () => 1, max: 1, name: $argv[1], scope: Lanepool\Scope::Host);'
        . '$pool->acquire(); echo "held\n"; fgets(STDIN);';
    $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-r', $holder, $name];
    $child = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $pipes);
    same(fgets($pipes[1]), "held\n");
    $waiter = spawn(fn () => borrow($pool));
    same($waiter->isEmpty(), true);
    fwrite($pipes[0], "\n");
    same($waiter->pop(), 1);
    proc_close($child);
});

// Outside the coroutines nothing of Swoole's is left.
$pool = new AnyPool();
$held = $pool->take();
echo borrow($pool), "\n";
var_dump(ini_set('swoole.enable_fiber_mock', '0'));
?>
--EXPECT--
in order of arrival, and a release does not switch
a timeout, which outlasts the clearing of timers
cancelled while queued, and once granted
resumed for nothing
factories yield side by side
a release in a destructor has its hook run on the loop
one coroutine's yield in a destructor blocks no other's wait
a wait for another process keeps the loop alive
Async\PoolException
bool(false)
