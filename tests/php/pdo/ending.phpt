--TEST--
exit and a fatal error commit nothing
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(fn () => null);
foreach (['exit', 'exit in a fiber', 'fatal', 'fatal in a fiber'] as $how) {
    $script = 'require "databases.inc"; require "ending.inc"; require "../helpers.inc";'
        . 'endWithOpenTransactions($argv[1], $argv[2]);';
    file_put_contents(__DIR__ . '/ending_child.php', "<?php $script");
    $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), 'ending_child.php', table(), $how];
    $child = proc_open($command, [1 => ['pipe', 'w']], $pipes, __DIR__);
    echo preg_replace('/\s*Fatal error: Cannot redeclare.*\s*/', '', stream_get_contents($pipes[1]));
    echo "$how: ", proc_close($child), "\n";
    foreach (drivers() as $driver) {
        same(values(new PDO(dsn())), []);
    }
}
?>
--EXPECT--
done
exit: 3
exit in a fiber: 3
fatal: 255
fatal in a fiber: 255
