--TEST--
A program that one plain PDO would run differently is refused before anything runs
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (PDO $plain, string $t): void {
    $refusal = fn (Closure $use) => inTask(fn () => thrown($use))?->getMessage() ?? 'none';
    foreach (Lanepool\Mode::cases() as $mode) {
        $db = pooled([PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT], mode: $mode);
        $uses = [fn () => insert($db, 'a'), fn () => $db->prepare('SELECT 1'), $db->beginTransaction(...)];
        $uses = [...$uses, $db->commit(...), $db->lastInsertId(...), fn () => $db->quote('a')];

        foreach ([$db->exec(...), $db->query(...), fn ($sql) => $db->prepare($sql)->execute()] as $send) {
            [$send(set(11)), values($db)];
            array_map(fn ($use) => same(str_contains($refusal($use), 'ATTR_POOL_INIT_SQL'), true), $uses);
            $db->release();
            same($refusal(fn () => values($db)), 'none');
        }
        // A later setting, and one that failed, were meant for no fiber.
        [values($db), $db->exec(set(11))];
        same($refusal(fn () => values($db)), 'none');
        [$db->release(), $db->exec(set(11) . ' = =')];
        same($refusal(fn () => values($db)), 'none');

        $started = task(fn () => [values($db), Fiber::suspend(), thrown(fn () => insert($db, 'a'))]);
        foreach ([$db->beginTransaction(...), fn () => $db->exec('BEGIN')] as $begin) {
            $db->release();
            $begin();
            array_map(fn ($use) => same(str_contains($refusal($use), 'inside a transaction'), true), $uses);
            same(str_contains(inTask(fn () => $refusal($uses[0])), 'inside a transaction'), true);
            same($refusal(fn () => values(pooled())), 'none');
        }
        $started->resume();
        same([$started->getReturn()[2]?->getCode(), $db->release(), values($plain)], ['25000', null, []]);
        task(fn () => [$db->beginTransaction(), same(str_contains($refusal($uses[0]), 'inside a transaction'), true)]);
    }
});

// On an event loop a fiber is a task of its own, whoever happens to resume it.
require __DIR__ . '/../fibers/all.inc';
onEach(function (): void {
    $db = pooled();
    $db->beginTransaction();
    insert($db, 'a');
    spawn(fn () => print(values($db) === [] ? '' : "it shares the transaction\n"));
    run();
    same(values($db), ['a']);
});
?>
--EXPECT--
done
done
