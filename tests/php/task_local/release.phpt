--TEST--
releaseAll() drops the calling task's values, and release() calls the listener
--EXTENSIONS--
pdo_sqlite
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

$db = new Lanepool\PDO('sqlite:' . ($file = tempnam(sys_get_temp_dir(), 'local')));
$counter = new Counter(static function (Counter $counter, PDO $released) use ($db): void {
    echo "released at $counter->count: ", json_encode([$released === $db, $db->inTransaction()]), "\n";
    $counter->count < 2 || throw new Exception('from the listener');
});
$fiber = Counter::start(function () use ($counter): void {
    $counter->count = 9;
    Fiber::suspend();
    echo "the fiber has $counter->count\n";
});
foreach ([1, 2] as $round) {
    $db->beginTransaction();
    [$counter->count, $counter->value, $counter->latest] = [$round, new Loud("value $round"), "latest $round"];
    attempt($db->release(...));
    Lanepool\releaseAll();
    echo json_encode($counter), "\n";
}
$fiber->resume();
unlink($file);
?>
--EXPECT--
released at 1: [true,false]
nothing thrown
value 1 freed
{"count":0,"value":null,"latest":"latest 1","shared":null}
released at 2: [true,false]
Exception: from the listener
value 2 freed
{"count":0,"value":null,"latest":"latest 2","shared":null}
the fiber has 9
