--TEST--
A child does not free a resource of any other class either
--EXTENSIONS--
pcntl
sqlite3
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$file = tempnam(sys_get_temp_dir(), 'lanepool');
$pool = new Pool(fn (): SQLite3 => new SQLite3($file));
$pool->with(function (SQLite3 $db) use ($file): void {
    $db->exec('BEGIN; CREATE TABLE t (n)');
    inChild(fn () => null);
    var_dump(file_exists("$file-journal"), $db->exec('COMMIT'));
});
unlink($file);
?>
--EXPECT--
child ended
bool(true)
bool(true)
