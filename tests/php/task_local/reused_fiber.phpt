--TEST--
A scheduler's next task in the same fiber starts afresh
--EXTENSIONS--
pdo_sqlite
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

final class OneFiber implements Lanepool\Scheduler
{
    public Closure $end;

    public function currentTask(): ?object { return Fiber::getCurrent(); }
    public function suspend(object $task): void {}
    public function resume(object $task): void {}
    public function setTimer(?int $ms, Closure $callback): void {}
    public function watch(mixed $stream, Closure $callback): void {}
    public function keepAlive(bool $keep): void {}
    public function onTaskEnd(Closure $callback): void { $this->end = $callback; }
}

Lanepool\setScheduler($scheduler = new OneFiber());
$db = new Lanepool\PDO('sqlite:' . ($file = tempnam(sys_get_temp_dir(), 'local')));
$counter = new Counter();
$fiber = Counter::start(function () use ($scheduler, $db, $counter): void {
    foreach (['switches', 'never switches'] as $name) {
        $db->beginTransaction();
        $counter->value = new Loud($name);
        $name === 'switches' && Fiber::suspend();
        echo $counter->deepen(), "\n";
        ($scheduler->end)();
    }
    echo $counter->deepen(), "\n";
});
$fiber->resume();
unlink($file);
?>
--EXPECT--
1
switches freed
1
never switches freed
1
