--TEST--
Another extension loads before ours, after it, without it, and where the host has Async\Pool
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
function run(array $extensions, string $script): void
{
    echo '-- ', implode(', ', $extensions), "\n";
    $command = [PHP_BINARY, '-n', '-d', 'extension_dir=' . dirname(getenv('LANEPOOL_EXTENSION'))];
    foreach ($extensions as $extension) {
        array_push($command, '-d', "extension=$extension");
    }
    $status = proc_close(proc_open([...$command, '-r', $script], [], $pipes));
    echo "status $status\n";
}

// The pool is left for the client's RSHUTDOWN, which comes before ours or after it.
$use = 'var_dump(client_available()); client_new(2, 2); $kept = client_acquire();';
run(['lanepool', 'lanepool_client'], $use);
run(['lanepool_client', 'lanepool'], $use);
run(['lanepool_client'], "var_dump(client_available()); dl('lanepool'); var_dump(client_available());");
run(['lanepool_client'], "namespace Async; class Pool {} dl('lanepool'); var_dump(client_available());");
?>
--EXPECTF--
-- lanepool, lanepool_client
bool(true)
factory 1
factory 2
before_acquire 1
destructor 2
free_user_data
status 0
-- lanepool_client, lanepool
bool(true)
factory 1
factory 2
before_acquire 1
destructor 2
free_user_data
status 0
-- lanepool_client
bool(false)
bool(true)
status 0
-- lanepool_client
bool(false)
status 0
