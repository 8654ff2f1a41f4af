--TEST--
Tenants in different schemas and roles share a connection, and no cached statement
--SKIPIF--
<?php $needed = ['pgsql']; require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/statements.inc';

$GLOBALS['driver'] = 'pgsql';
foreach (['tenant_a' => 'int', 'tenant_b' => 'text'] as $name => $type) {
    (new PDO(dsn()))->exec("CREATE ROLE $name; CREATE SCHEMA AUTHORIZATION $name CREATE TABLE item (v $type);
        INSERT INTO $name.item VALUES ('1'); GRANT ALL ON $name.item TO PUBLIC");
}

onEachLink(function (): void {
    $db = caching(20);
    $ways = [
        fn (string $name) => $db->exec("SET search_path = $name"),
        fn (string $name) => run($db, "SET ROLE $name"),
        fn (string $name) => run($db, "SELECT set_config('search_path', ?, false)", $name),
        fn (string $name) => [$db->beginTransaction(), $db->exec("SET LOCAL search_path = $name")],
    ];
    // Both results are text, so the server would accept the other tenant's type for the parameter.
    $update = fn (): string => run($db, 'UPDATE item SET v = ? RETURNING v::text', '07')[0][0];
    foreach ($ways as $enter) {
        foreach ([0, 1, 2] as $turn) {
            foreach (['tenant_a' => '7', 'tenant_b' => '07'] as $name => $stored) {
                $enter($name);
                [$hits] = lookups($db, fn () => same($update(), $stored));
                same($hits === 1 || $turn === 0, true);
                $db->inTransaction() && $db->commit();
                $turn === 1 && $db->release();
            }
        }
        $db->release();
        same(thrown($update)->getCode(), '42P01');
    }

    // The server checks the right to use a schema only as it prepares a statement.
    $db->exec('SET ROLE tenant_a');
    same(run($db, 'SELECT v FROM tenant_a.item'), [[7]]);
    $db->exec('SET ROLE tenant_b');
    same(thrown(fn () => run($db, 'SELECT v FROM tenant_a.item'))->getCode(), '42501');
}, ['pgsql']);
?>
--EXPECT--
done
