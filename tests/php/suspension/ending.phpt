--TEST--
However the script ends, its suspended queries are cancelled and change nothing
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

// The children's logs would replace each other.
getenv('VALGRIND_OPTS') && putenv('VALGRIND_OPTS=' . getenv('VALGRIND_OPTS') . ' --error-exitcode=99');

onEachGate(function (Suspension\Gate $gate): void {
    $endings = $GLOBALS['hasTls']
        ? ['exit beside a login' => 3, 'fatal' => 255, 'return' => 0]
        : ['exit' => 3, 'fatal beside a login' => 255, 'exception' => 255];
    foreach ($endings as $how => $status) {
        $gate->close();
        $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-d', 'display_errors=stdout', 'ending.inc'];
        array_push($command, $how, driver(), (string) $GLOBALS['hasTls']);
        $child = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $pipes, __DIR__);
        $gate->awaitWaiting(str_contains($how, 'beside') ? 3 : 2);
        fwrite($pipes[0], "\n");
        $output = stream_get_contents($pipes[1]);
        same([$how, proc_close($child)], [$how, $status]);
        same(preg_replace('/^\s*Fatal error: (Cannot redeclare|Uncaught Exception: uncaught).*/s', '', $output), '');
        $gate->awaitWaiting(0);
        $gate->open();
        same(values($gate->plain), ['a', 'b', 'c']);
    }
});
?>
--EXPECT--
done
