--TEST--
A task starts with the latest inherited value, and keeps its own once it uses a pool
--EXTENSIONS--
pdo_sqlite
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$counter = new Counter();
$db = new Lanepool\PDO('sqlite:' . ($file = tempnam(sys_get_temp_dir(), 'local')));
$watch = fn (string $who, Closure $first) => Counter::start(function () use ($counter, $who, $first): void {
    $first();
    Fiber::suspend();
    echo "$who: $counter->latest\n";
});
$fibers = [$watch('idle', fn () => null), $watch('user', fn () => $db->query('SELECT 1'))];
$fibers[] = $watch('setter', fn () => $counter->latest = str_repeat('second', 1));
Counter::start(fn () => $counter->latest = strrev('driht'));
array_map(fn (Fiber $fiber) => $fiber->resume(), $fibers);
Counter::start(fn () => print "new: $counter->latest\n");
unlink($file);
?>
--EXPECT--
idle: third
user: first
setter: second
new: third
