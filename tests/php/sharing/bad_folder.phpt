--TEST--
A folder or file that cannot be used is a SharedException that names the cause
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$join = fn () => new Pool(numbered(), name: 'db', scope: Scope::Host);
$folder = getenv('LANEPOOL_DIR') . '-bad';
putenv('LANEPOOL_DIR=relative');
attempt($join);
putenv("LANEPOOL_DIR=$folder");
mkdir($folder);
chmod($folder, 0777);
attempt($join);
chmod($folder, 0700);
$file = "$folder/" . substr(hash('sha256', 'db'), 0, 32) . '.pool';
file_put_contents($file, 'something else');
chmod($file, 0600);
attempt($join);
unlink($file);
attempt($join);
?>
--EXPECTF--
OxPHP\Shared\SharedException: The pool could not be made: "relative" is not an absolute path
OxPHP\Shared\SharedException: The pool could not be made: "%s-bad" is not private: its mode is 0777, and must be 0700
OxPHP\Shared\SharedException: The pool could not be made: "%s.pool" is not a Lanepool file, or its start is damaged; delete it once no process uses it
nothing thrown
