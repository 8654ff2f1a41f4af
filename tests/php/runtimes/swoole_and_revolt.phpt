--TEST--
Swoole and Revolt take turns in one script
--INI--
extension=swoole
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE', 'REVOLT');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
use Revolt\EventLoop;

require __DIR__ . '/swoole.inc';

autoloadRevolt();
class_exists(EventLoop::class);

onEach(function (PDO $plain): void {
    $db = pooled(max: 1);
    $write = fn () => insert($db, 'a');
    for ($round = 0; $round < 2; $round++) {
        runWith(allHooks(), function () use ($db, $write): void {
            $write();
            $waiter = spawn($write);
            $db->release();
            same($waiter->pop(), 1);
        });
        $write();
        EventLoop::queue($write);
        EventLoop::defer(fn () => EventLoop::getDriver()->stop());
        EventLoop::run();
        $db->release();
        EventLoop::run();
    }
    same(count(values($plain)), 8);
});
?>
--EXPECT--
done
