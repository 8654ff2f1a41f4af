--TEST--
exit and a fatal error commit nothing, and roll back once
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(fn (PDO $plain) => driver() === 'mysql' && $plain->exec("SET GLOBAL log_output = 'TABLE', general_log = 1"));
foreach (['exit', 'exit in a fiber', 'fatal', 'fatal in a fiber'] as $how) {
    $script = 'require "databases.inc"; require "ending.inc"; require "../helpers.inc";'
        . 'endWithOpenTransactions($argv[1], $argv[2]);';
    file_put_contents(__DIR__ . '/ending_child.php', "<?php $script");
    $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-d', 'fatal_error_backtraces=0'];
    array_push($command, 'ending_child.php', table(), $how);
    $child = proc_open($command, [1 => ['pipe', 'w']], $pipes, __DIR__);
    echo preg_replace('/\s*Fatal error: Cannot redeclare.*\s*/', '', stream_get_contents($pipes[1]));
    echo "$how: ", proc_close($child), "\n";
    foreach (drivers() as $driver) {
        same(values(new PDO(dsn())), []);
    }
}

// The server's log shows that no connection was rolled back twice. One that is closed needs no ROLLBACK.
if (in_array($driver = 'mysql', drivers())) {
    $plain = new PDO(dsn());
    $plain->exec('SET GLOBAL general_log = 0');
    $rollbacks = $plain->query("SELECT SUM(argument LIKE 'ROLLBACK%') FROM mysql.general_log GROUP BY thread_id
        HAVING SUM(argument = 'SELECT * FROM " . table() . "')")->fetchAll(PDO::FETCH_COLUMN);
    $plain->exec('TRUNCATE mysql.general_log');
    same([count($rollbacks), (int) max($rollbacks)], [8, 1]);
}
?>
--EXPECT--
done
exit: 3
exit in a fiber: 3
fatal: 255
fatal in a fiber: 255
