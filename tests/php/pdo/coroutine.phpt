--TEST--
Use inside coroutines whose switches are not reported is refused
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

// This stands for the extension's class, whose getCid() gives -1 outside a coroutine.
eval('namespace OpenSwoole; class Coroutine { static $id = -1; static function getCid() { return self::$id; } }');

onEach(function (PDO $plain, string $t): void {
    $db = pooled([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT]);
    $db->beginTransaction();
    $statement = $db->prepare("INSERT INTO $t (v) VALUES ('a')");
    OpenSwoole\Coroutine::$id = 1;
    $uses = [fn () => insert($db, 'a'), $statement->execute(...), $db->commit(...), $db->errorInfo(...)];
    foreach ([...$uses, $db->release(...), Lanepool\releaseAll(...)] as $use) {
        same(str_contains(thrown($use)?->getMessage() ?? '', 'tell these coroutines apart'), true);
    }
    OpenSwoole\Coroutine::$id = -1;
    same([insert($db, 'b'), $db->commit(), values($plain)], [1, true, ['b']]);
});
?>
--EXPECT--
done
