--TEST--
Code that runs in the middle of a call may use the PDO, suspend, or be destroyed
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

class Eager extends PDOStatement
{
    protected function __construct()
    {
        $this->execute();
    }
}

onEach(function (PDO $plain, string $t): void {
    $db = inTransactionMode([PDO::ATTR_ERRMODE => PDO::ERRMODE_WARNING], max: 1, init_sql: set(80));
    values($db);

    set_error_handler(fn () => same(values($db), []));
    same([$db->query('SELECT * FROM missing'), busy($db)], [false, 0]);
    if (driver() !== 'sqlite') {
        [$pin = $db->prepare('SELECT 1'), kill($plain, backend($db))];
        set_error_handler(fn () => [@$db->exec('SELECT 1')]);
        same([$db->query('SELECT 1'), busy($db), values($db)], [false, 0, []]);
    }

    // The fiber is destroyed while its error handler is suspended.
    set_error_handler(fn () => Fiber::suspend());
    task(fn () => [$db->beginTransaction(), insert($db, 'abandoned'), $db->query('SELECT * FROM missing')]);
    set_error_handler(null);
    same([busy($db), values($db)], [0, []]);

    // A statement's constructor runs before prepare() returns.
    $eager = fn (string $sql) => $db->prepare($sql, [PDO::ATTR_STATEMENT_CLASS => [Eager::class]]);
    task(fn () => [$eager(set(81)), same(setting($db), 81)]);
    same(setting($db), 80);
    $eager("INSERT INTO $t (v) VALUES ('a')");
    same($db->lastInsertId(), (string) one($plain, "SELECT id FROM $t"));

    if (driver() === 'sqlite') {
        $db = inTransactionMode(max: 1);
        // The collector does not look inside the PDO, so a strong reference would last the request.
        $weak = WeakReference::create($db);
        @$db->sqliteCreateFunction('nested', fn () => count(values($weak->get())));
        @$db->sqliteCreateFunction('pause', fn () => Fiber::suspend());
        same(one($db, 'SELECT nested()'), 1);
        task(fn () => [$db->beginTransaction(), insert($db, 'abandoned'), one($db, 'SELECT pause()')]);
        same([busy($db), values($db)], [0, ['a']]);
    }

    // A release in the middle of a call takes effect as the call ends.
    $db = pooled([PDO::ATTR_ERRMODE => PDO::ERRMODE_WARNING], max: 2);
    set_error_handler(fn () => [$db->release(), same(busy($db), 1)]);
    same([$db->beginTransaction(), insert($db, 'abandoned'), $db->query('SELECT * FROM missing')], [true, 1, false]);
    set_error_handler(null);
    same([busy($db), values($db)], [0, ['a']]);
    if (driver() === 'sqlite') {
        $weak = WeakReference::create($db);
        @$db->sqliteCreateFunction('leave', fn ($n) => $n === 2 ? $weak->get()->release() ?? $n : $n);
        $rows = $db->query('SELECT leave(column1) FROM (VALUES (1), (2), (3))');
        same([$rows->fetchColumn(), $rows->fetchColumn(), busy($db)], [1, 2, 0]);
        same(thrown($rows->fetch(...))?->getCode(), '24000');
    }

    // The credentials suspend, and one fiber never comes back.
    $db = pooled(max: 2, credentials: fn () => [Fiber::suspend(), null]);
    $first = task(fn () => values($db));
    task(fn () => values($db));
    $first->resume();
    same([$first->getReturn(), count($db->getPool())], [['a'], 1]);
});
?>
--EXPECT--
done
