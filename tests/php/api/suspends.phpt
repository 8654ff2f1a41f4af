--TEST--
An acquire through the table suspends its fiber, and keeps the pool alive meanwhile
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/client.inc';
require __DIR__ . '/../helpers.inc';

$scheduler = new class implements Lanepool\Scheduler {
    private array $ready = [];

    public function run(): void
    {
        while ($fiber = array_shift($this->ready)) {
            $fiber->resume();
        }
    }

    public function currentTask(): ?object
    {
        return Fiber::getCurrent();
    }

    public function suspend(object $task): void
    {
        Fiber::suspend();
    }

    public function resume(object $task): void
    {
        $this->ready[] = $task;
    }

    public function setTimer(?int $ms, Closure $callback): void
    {
    }

    public function watch(mixed $stream, Closure $callback): void
    {
    }

    public function keepAlive(bool $keep): void
    {
    }

    public function onTaskEnd(Closure $callback): void
    {
    }
};
Lanepool\setScheduler($scheduler);

client_new(0, 1);
$resource = client_acquire();
$fibers = [];
foreach (['first', 'second'] as $name) {
    $fibers[] = $fiber = new Fiber(fn () => attempt(fn () => print("$name got " . client_id(client_acquire()) . "\n")));
    $fiber->start();
    var_dump($fiber->isSuspended());
}
client_release($resource);
var_dump(client_try_acquire());
$scheduler->run();
client_close();
client_free();
echo "freed\n";
$scheduler->run();
echo "done\n";
?>
--EXPECTF--
factory 1
bool(true)
bool(true)
before_release 1
bool(false)
before_acquire 1
first got 1
nothing thrown
freed
free_user_data
Async\PoolException: Pool is closed
done
