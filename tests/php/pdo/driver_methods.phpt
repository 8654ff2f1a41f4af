--TEST--
The methods of Pdo\Pgsql, Pdo\Mysql and Pdo\Sqlite give what they give on those classes
--SKIPIF--
<?php
require __DIR__ . '/skipif.inc';
if (PHP_VERSION_ID < 80400) {
    die('skip PHP has these classes from 8.4');
}
?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

/** A use of each method, by its name. */
function uses(string $t): array
{
    $file = __DIR__ . "/$t.copy";
    $inTransaction = fn (Closure $body) => fn ($db) => [$db->beginTransaction(), $body($db), $db->rollBack()];
    return pick([
        'createFunction' => fn ($db) => [$db->createFunction('twice', fn ($n) => 2 * $n), one($db, 'SELECT twice(4)')],
        'createAggregate' => fn ($db) => [
            $db->createAggregate('glue', fn ($all, $row, $v) => "$all$v", fn ($all) => $all),
            one($db, "SELECT glue(column1) FROM (VALUES ('a'), ('b'))"),
        ],
        'createCollation' => fn ($db) => [
            $db->createCollation('back', fn ($a, $b) => $b <=> $a),
            one($db, "SELECT column1 FROM (VALUES ('a'), ('b')) ORDER BY 1 COLLATE back"),
        ],
        'loadExtension' => fn ($db) => thrown(fn () => $db->loadExtension('/nowhere'))?->getMessage(),
        'openBlob' => fn ($db) => stream_get_contents($db->openBlob($t, 'v', insert($db, 'blob'))),
        'setAuthorizer' => fn ($db) => [
            $db->setAuthorizer(fn () => Pdo\Sqlite::DENY),
            thrown(fn () => one($db, 'SELECT 1'))?->getMessage(),
        ],
    ], [
        'escapeIdentifier' => fn ($db) => $db->escapeIdentifier('a"b'),
        'copyFromArray' => $inTransaction(fn ($db) => [$db->copyFromArray($t, ['a'], fields: 'v'), values($db)]),
        'copyToArray' => $inTransaction(fn ($db) => [(bool) insert($db, 'b'), $db->copyToArray($t, fields: 'v')]),
        'copyToFile' => $inTransaction(fn ($db) => [(bool) insert($db, 'c'), $db->copyToFile($t, $file, fields: 'v')]),
        'copyFromFile' => $inTransaction(fn ($db) => [$db->copyFromFile($t, $file, fields: 'v'), values($db)]),
        'lobCreate' => $inTransaction(fn ($db) => is_numeric($db->lobCreate())),
        'lobOpen' => $inTransaction(fn ($db) => fwrite($db->lobOpen($db->lobCreate(), 'w'), 'text')),
        'lobUnlink' => $inTransaction(fn ($db) => $db->lobUnlink($db->lobCreate())),
        'getPid' => fn ($db) => $db->getPid() === backend($db),
        'getNotify' => fn ($db) => [$db->exec("LISTEN $t; NOTIFY $t, 'x'"), $db->getNotify(PDO::FETCH_ASSOC)['payload']],
        'setNoticeCallback' => function ($db) {
            $db->setNoticeCallback(function (string $text) use (&$heard): void {
                $heard = $text;
            });
            $db->exec("DO 'BEGIN RAISE NOTICE ''hello''; END'");
            return $heard;
        },
    ], [
        'getWarningCount' => fn ($db) => [one($db, "SELECT CAST('x' AS SIGNED)"), $db->getWarningCount()],
    ]);
}

onEach(function (PDO $plain, string $t): void {
    $methods = array_diff(get_class_methods(PDO::connect(dsn())), get_class_methods(PDO::class));
    same(array_diff($methods, array_keys(uses($t))), []);
    foreach (array_intersect_key(uses($t), array_flip($methods)) as $name => $use) {
        same([$name, $use(pooled())], [$name, $use(PDO::connect(dsn()))]);
    }

    // The next borrower has no callback of the last one's.
    $db = pooled(max: 1);
    if (driver() === 'pgsql') {
        inTask(fn () => $db->setNoticeCallback(fn () => print "heard another task's notice\n"));
        inTask(fn () => $db->exec("DO 'BEGIN RAISE NOTICE ''hello''; END'"));
    }
});
?>
--EXPECT--
done
