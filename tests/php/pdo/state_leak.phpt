--TEST--
A borrower sees what a new connection would show, with the init SQL applied
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    // Each change, and a query that shows it.
    $changes = [
        set(51) => pick('PRAGMA cache_size', 'SHOW geqo_threshold', 'SELECT @@max_error_count'),
        'CREATE TEMPORARY TABLE mine (a INT)' => 'SELECT COUNT(*) FROM mine',
    ] + pick(
        ["ATTACH ':memory:' AS other" => 'SELECT COUNT(*) FROM pragma_database_list'],
        [
            "SET NAMES 'LATIN1'" => 'SHOW client_encoding',
            "SELECT set_config('search_path', 'other', false)" => 'SHOW search_path',
            'SELECT pg_advisory_lock(51)' => "SELECT COUNT(*) FROM pg_locks WHERE objid = 51 AND pid = pg_backend_pid()",
            'PREPARE mine AS SELECT 1' => 'EXECUTE mine',
            'LISTEN mine' => 'SELECT COUNT(*) FROM pg_listening_channels()',
        ],
        [
            'USE mysql' => 'SELECT DATABASE()',
            'SET NAMES koi8r' => 'SELECT @@character_set_client',
            'SELECT @mine := 1' => 'SELECT @mine',
            "SELECT GET_LOCK('mine', 0)" => "SELECT IS_USED_LOCK('mine') <=> CONNECTION_ID()",
        ],
    );
    $db = pooled([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT], max: 1, init_sql: set(50));
    foreach ($changes as $change => $query) {
        $look = fn () => ($db->query($query) ?: null)?->fetchColumn();
        $new = task($look)->getReturn();
        task(function () use ($db, $change, $look, $new): void {
            $db->query($change);
            same([$change, $look() !== $new], [$change, true]);
        });
        same([$change, task($look)->getReturn()], [$change, $new]);
    }
    same(setting($db), 50);
});
?>
--EXPECT--
done
