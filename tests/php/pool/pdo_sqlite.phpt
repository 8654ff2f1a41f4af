--TEST--
Real PDO connections are reused, isolated while leased, and closed when destroyed
--EXTENSIONS--
pdo_sqlite
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$file = tempnam(sys_get_temp_dir(), 'lanepool');
$opened = [];
$pool = new Pool(function () use ($file, &$opened) {
    $db = new PDO("sqlite:$file");
    $opened[] = WeakReference::create($db);
    return $db;
}, maxSize: 2);
$count = fn (PDO $db) => $db->query('SELECT count(*) FROM t')->fetchColumn();

$pool->with(fn (PDO $db) => $db->exec('CREATE TABLE t (n)'));
for ($n = 0; $n < 5; $n++) {
    $pool->with(fn (PDO $db) => $db->prepare('INSERT INTO t VALUES (?)')->execute([$n]));
}
echo count($opened), " opened\n";

$writer = $pool->acquire();
$writer->get()->beginTransaction();
$writer->get()->exec('DELETE FROM t');
echo $count($writer->get()), ' rows inside, ', $pool->with($count), " outside\n";
$writer->discard();
echo $pool->with($count), " rows after the discard\n";

attempt(fn () => $pool->with(fn (PDO $db) => $db->exec('NOT SQL')));
show($pool);
$pool->close();
var_dump(array_map(fn ($weak) => $weak->get(), $opened));
unlink($file);
?>
--EXPECTF--
1 opened
0 rows inside, 5 outside
5 rows after the discard
PDOException: %ssyntax error
in use 0, idle 1, waiting 0
array(2) {
  [0]=>
  NULL
  [1]=>
  NULL
}
