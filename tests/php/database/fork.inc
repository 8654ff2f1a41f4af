<?php

declare(strict_types=1);

use OxPHP\Shared\Pool;

/** Opens a transaction on `$db`, lets a child run `$action` and exit, and says what was left. */
function forkInTransaction(string $label, string $dsn, PDO $db, callable $action): void
{
    $table = 't' . bin2hex(random_bytes(8));
    $db->exec("CREATE TABLE $table (n INT)");
    $db->beginTransaction();
    $insert = $db->prepare("INSERT INTO $table VALUES (?)");
    $insert->execute([1]);
    $insert->execute([2]);
    $select = $db->query("SELECT n FROM $table");
    $select->fetch();

    inChild(fn () => $action($db, $insert, $select));

    try {
        $select->fetchAll();
        @$insert->execute([3]);
        $db->commit();
        $rows = (new PDO($dsn))->query("SELECT COUNT(*) FROM $table")->fetchColumn();
    } catch (PDOException) {
        $rows = 0;
    }
    echo "$label: ", (int) $rows === 3 ? 'unharmed' : 'harmed', "\n";
}

/** Forks over an open transaction in each way that a pool may hold a PDO, and without a pool. */
function forkInEveryWay(string $dsn): void
{
    $nothing = fn () => null;

    $pool = new Pool(fn (): PDO => new PDO($dsn));
    $pool->with(fn (PDO $db) => forkInTransaction('leased', $dsn, $db, $nothing));
    forkInTransaction('idle', $dsn, $pool->acquire()->get(), $nothing);

    $use = function (PDO $db, PDOStatement $insert, PDOStatement $select) use ($pool): void {
        attempt($db->rollBack(...));
        attempt(fn () => $insert->execute([4]));
        attempt($select->fetch(...));
        echo $pool->with(fn (PDO $own) => $own === $db ? 'inherited' : $own->query("SELECT 'own'")->fetchColumn());
        echo "\n";
    };
    $pool->with(fn (PDO $db) => forkInTransaction('used', $dsn, $db, $use));
    $pool->close();

    $pool = new Pool(fn (): object => (object) ['db' => new PDO($dsn)], socket: fn (object $link): PDO => $link->db);
    $pool->with(fn (object $link) => forkInTransaction('wrapped', $dsn, $link->db, $nothing));
    $pool->close();

    $persistent = fn (): PDO => new PDO($dsn, options: [PDO::ATTR_PERSISTENT => true]);
    $pool = new Pool($persistent);
    $reconnect = fn () => var_dump($persistent()->inTransaction());
    $pool->with(fn (PDO $db) => forkInTransaction('persistent', $dsn, $db, $reconnect));

    forkInTransaction('without a pool', $dsn, new PDO($dsn), $nothing);
}

/**
 * The sockets that this process has open, by descriptor.
 *
 * @return array<string, string>
 */
function sockets(): array
{
    $paths = glob('/proc/self/fd/*');
    $targets = array_map(fn (string $path): string => (string) @readlink($path), array_combine($paths, $paths));
    return array_filter($targets, fn (string $target): bool => str_starts_with($target, 'socket:'));
}

/** Says whether a child still has the socket of a pooled PDO. */
function showSocketInChild(string $dsn): void
{
    $before = sockets();
    $pool = new Pool(fn (): PDO => new PDO($dsn));
    $pool->acquire();
    $connection = array_unique(array_diff(sockets(), $before));
    echo 'sockets in the parent: ', count($connection), "\n";
    inChild(fn () => print 'of those, in the child: ' . count(array_intersect(sockets(), $connection)) . "\n");
}
