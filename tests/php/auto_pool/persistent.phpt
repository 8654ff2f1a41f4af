--TEST--
A persistent handle is shared within its request, and goes back with its last object
--INI--
lanepool.auto_pool=2
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

onEachLink(function (): void {
    $read = pick(null, 'SHOW geqo_threshold', 'SELECT @@max_error_count');
    $default = ask(admin(), $read);
    [$a, $b] = [pdo([PDO::ATTR_PERSISTENT => true]), pdo([PDO::ATTR_PERSISTENT => true])];
    [$session] = [session($a), $a->exec(set(77)), $a = null, $b->beginTransaction()];
    same([session($b), ask($b, $read), $b->inTransaction(), stats('in_use')], [$session, '77', true, 1]);
    $b = null;
    same(stats('in_use'), 0);
    $a = pdo([PDO::ATTR_PERSISTENT => true]);
    same([session($a), ask($a, $read), $a->inTransaction()], [$session, $default, false]);
    $a = null;

    if (driver() === 'mysql') {
        $session = session($link = mysqli(hostname: 'p:' . part('host')));
        $link->close();
        same([stats('in_use'), session(mysqli())], [0, $session]);
        return;
    }
    [$a, $b] = [pg_pconnect(conninfo()), pg_pconnect(conninfo())];
    [$session] = [session($a), ask($a, 'CREATE TEMPORARY TABLE mine (a INT)'), pg_close($a)];
    same([session($b), ask($b, 'SELECT COUNT(*) FROM mine'), pg_close($b), stats('in_use')], [$session, '0', true, 0]);
    $a = pg_pconnect(conninfo());
    same([session($a), ask($a, "SELECT to_regclass('mine')")], [$session, null]);

    // A result asks its connection for the names of types.
    $result = pg_query($a, 'SELECT 1');
    same([pg_close($a), pg_field_type($result, 0), $result = null], [true, 'int4', null]);
    same([pg_close(pg_pconnect(conninfo())), stats('in_use')], [true, 0]);

    // ext/pgsql frees a link that it cannot reconnect, although an object still has it.
    $a = pg_pconnect(conninfo());
    @pg_query($a, 'SELECT pg_terminate_backend(pg_backend_pid())');
    $others = [native(), native()];
    same([@pg_pconnect(conninfo()), pg_connection_status($a)], [false, PGSQL_CONNECTION_BAD]);
    array_map(pg_close(...), [$a, ...$others]);
});
?>
--EXPECT--
done
