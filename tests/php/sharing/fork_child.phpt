--TEST--
A fork child joins a host budget anew, and starts a process budget afresh
--EXTENSIONS--
pcntl
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$host = new Pool(numbered(), maxSize: 3, name: 'forked', scope: Scope::Host);
$process = new Pool(numbered(), maxSize: 3, name: 'forked');
$held = [$host->acquire(), $process->acquire()];
$id = $host->id();
inChild(function () use ($host, $process, $id): void {
    echo capacity($host), ' ', capacity($process), ' ', (int) ($host->id() === $id), "\n";
});
inChild(fn () => null);
show($host);
echo capacity($host), "\n";
?>
--EXPECTF--
2 3 1
child ended
child ended
in use 1, idle 0, waiting 0
2
