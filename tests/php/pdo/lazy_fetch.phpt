--TEST--
No lazy PostgreSQL result reaches the next borrower
--SKIPIF--
<?php
require __DIR__ . '/skipif.inc';
PHP_VERSION_ID >= 80500 or exit('skip pdo_pgsql fetches lazily from PHP 8.5');
?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (): void {
    $run = function (PDO $db, string $sql, array $options): PDOStatement {
        $statement = $db->prepare($sql, $options);
        $statement->execute();
        return $statement;
    };
    $lazy = [PDO::ATTR_PREFETCH => 0];
    $next = fn (PDO $db) => inTask(fn () => $run($db, "SELECT 'next'", $lazy)->fetchAll(PDO::FETCH_COLUMN));
    foreach (Lanepool\Mode::cases() as $mode) {
        $db = pooled(mode: $mode, max: 1);
        foreach ([$lazy, $lazy + [PDO::ATTR_EMULATE_PREPARES => true]] as $options) {
            $halfRead = inTask(fn () => [$it = $run($db, 'SELECT generate_series(1, 9000)', $options), $it->fetch()])[0];
            same([$next($db), thrown($halfRead->fetch(...))?->getCode()], [['next'], '24000']);
        }

        // The driver goes on pointing at a freed statement that had no name. These fill its memory.
        task(fn () => $run($db, 'SELECT 1', [PDO::ATTR_EMULATE_PREPARES => true])->fetchAll());
        $filler = array_map(fn (int $n) => str_repeat("\xff", $n % 128), range(1, 20_000));
        same($next($db), ['next']);
    }
}, ['pgsql']);
?>
--EXPECT--
done
