--TEST--
Revolt's next callback in the same fiber starts afresh
--EXTENSIONS--
pdo_sqlite
--SKIPIF--
<?php is_file(getenv('REVOLT_DIR') . '/src/EventLoop.php') || print 'skip Revolt is not installed';
--FILE--
<?php
use Revolt\EventLoop;
use TaskLocal\Counter;

require __DIR__ . '/local.inc';
require __DIR__ . '/../fibers/revolt.inc';

autoloadRevolt();
$db = new Lanepool\PDO('sqlite:' . ($file = tempnam(sys_get_temp_dir(), 'local')));
$counter = new Counter();
foreach ([false, false, true, true, false] as $suspends) {
    EventLoop::queue(function () use ($db, $counter, $suspends, &$fibers): void {
        $db->query('SELECT 1');
        $fibers[spl_object_id(Fiber::getCurrent())] = true;
        $counter->deepen();
        if ($suspends) {
            EventLoop::defer(EventLoop::getSuspension()->resume(...));
            EventLoop::getSuspension()->suspend();
        }
        echo $counter->deepen();
    });
}
EventLoop::run();
echo ' ', $counter->deepen(), count($fibers) < 5 ? ", fibers were reused\n" : "\n";
unlink($file);
?>
--EXPECT--
22222 1, fibers were reused
