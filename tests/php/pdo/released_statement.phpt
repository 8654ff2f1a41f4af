--TEST--
A statement that outlives its session keeps its buffered rows, and cannot reach the next borrower
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    $insert = $plain->prepare("INSERT INTO $t (v, b) VALUES (?, ?)");
    foreach ([['a', "\0\xff"], ['', null], [null, 'text']] as [$v, $b]) {
        [$insert->bindValue(1, $v), $insert->bindValue(2, $b, PDO::PARAM_LOB), $insert->execute()];
    }
    $all = "SELECT id, v, b, id > 1 AS later, " . pick('0.5', '0.5::float', '5e-1') . " AS half FROM $t ORDER BY id";
    $read = fn (PDOStatement $rows) => array_map(
        fn ($row) => array_map(fn ($it) => is_resource($it) ? [stream_get_contents($it)] : $it, $row),
        $rows->fetchAll(PDO::FETCH_ASSOC),
    );
    foreach (Lanepool\Mode::cases() as $mode) {
        foreach ([true, false] as $emulates) {
            $db = pooled([PDO::ATTR_EMULATE_PREPARES => $emulates], mode: $mode, max: 1, timeout: 1);
            [$whole, $begun, $lazy, $done] = array_map($db->query(...), array_fill(0, 4, $all));
            [$begun->fetch(), $row = $lazy->fetch(PDO::FETCH_LAZY), $done->fetchAll()];
            $unused = $db->prepare("INSERT INTO $t (v) VALUES (:v)");
            $unused->bindValue('v', 'never');
            $db->release();
            same(busy($db), 0);

            // The next borrower's transaction would show anything that these sent.
            $next = task(fn () => [$db->beginTransaction(), Fiber::suspend(), values($db), $db->commit()]);
            $expected = $read($plain->query($all));
            same([$read($whole), $read($begun), $row->v], [$expected, array_slice($expected, 1), 'a']);
            same([$done->fetch(), $done->nextRowset(), $done->closeCursor(), $done->columnCount()], [false, false, true, 0]);
            same(thrown(fn () => $whole->getColumnMeta(0))?->getCode(), '24000');
            same(thrown($unused->execute(...))?->getCode(), '25000');
            unset($whole, $begun, $lazy, $done, $row, $unused);
            $next->resume();
            same($next->getReturn(), [true, null, ['a', '', null], true]);
        }

        // Nor does it run on its owner's session for another task.
        $db = pooled(mode: $mode);
        $statement = $db->prepare("DELETE FROM $t");
        same([inTask(fn () => thrown($statement->execute(...))?->getCode()), count(values($db))], ['25000', 3]);

        // A failed statement keeps its error, and is not run again in the search for rows.
        $statement = $db->prepare("INSERT INTO $t (id) VALUES (?)" . pick(' RETURNING id', ' RETURNING id', ''));
        [$statement->execute([9]), $statement->fetchAll(), thrown(fn () => $statement->execute([9]))];
        $error = $statement->errorInfo();
        [$db->exec("DELETE FROM $t WHERE id = 9"), $db->release()];
        same([$statement->errorInfo(), count(values($plain))], [$error, 3]);
    }

    // Rows that were still to come are an error, and never just missing.
    $db = pooled(driver() === 'mysql' ? [1000 => false] : [], max: 1);
    $endless = 'WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';
    $statement = $db->prepare(pick($endless, $all, $all), [PDO::ATTR_CURSOR => pick(0, PDO::CURSOR_SCROLL, 0)]);
    [$statement->execute(), $statement->fetch(), $db->release()];
    same([thrown($statement->fetchAll(...))?->getCode(), count(values($db))], ['24000', 3]);
    if (driver() === 'sqlite') {
        // Looking for them takes little time, and runs none of the script's functions.
        $calls = 0;
        @$db->sqliteCreateFunction('counted', function () use (&$calls) { return ++$calls; });
        foreach (["$endless WHERE i * i = 49", "SELECT counted() FROM $t"] as $query) {
            [$statement = $db->query($query), $statement->fetch(), $db->release()];
            same(thrown($statement->fetch(...))?->getCode(), '24000');
        }
        same($calls, 1);
    }
    if (driver() === 'pgsql') {
        $db = pooled();
        $statement = inTask(fn () => $db->query("SELECT 'text'::bytea UNION ALL SELECT 'more'"));
        [$statement->bindColumn(1, $value, PDO::PARAM_STR), $statement->fetch(PDO::FETCH_BOUND)];
        same($value, 'text');
        $statement = inTask(fn () => $db->query('SELECT 1::oid'));
        $statement->bindColumn(1, $value, PDO::PARAM_LOB);
        same(thrown(fn () => $statement->fetch(PDO::FETCH_BOUND))?->getCode(), '24000');
    }
    if (driver() === 'mysql') {
        // An execution that changes the number of columns leaves them undescribed.
        $db = pooled([PDO::ATTR_CASE => PDO::CASE_UPPER]);
        $statement = $db->prepare('SELECT 1 AS a UNION SELECT 2; SELECT 1, 2');
        [$statement->execute(), $statement->nextRowset(), $statement->fetchAll(), $statement->execute(), $db->release()];
        same($statement->fetchAll(PDO::FETCH_ASSOC), [['A' => 1], ['A' => 2]]);

        $statement = inTask(fn () => $db->query('SELECT 1; SELECT 2'));
        same([$statement->fetchColumn(), thrown($statement->nextRowset(...))?->getCode()], [1, '24000']);
    }
});
?>
--EXPECT--
done
