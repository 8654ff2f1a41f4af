--TEST--
Tasks wait for the pool's other connections when the server has too many
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachLink(function (): void {
    [$admin, $user] = [pdo(), table()];
    $account = pick(null, "ROLE $user", "USER $user@'127.0.0.1'");
    $admin->exec('DROP ' . str_replace(' ', ' IF EXISTS ', $account));
    $admin->exec("CREATE $account " . pick(
        null,
        "LOGIN PASSWORD 'secret' CONNECTION LIMIT 2",
        "IDENTIFIED BY 'secret' WITH MAX_USER_CONNECTIONS 2",
    ));
    driver() === 'mysql' && $admin->exec("GRANT ALL ON lanepool.* TO $user@'127.0.0.1'");
    $login = ";user=$user;password=secret";

    // The minimum is made as far as the server has room.
    $db = linked(more: $login, min: 3, max: 6, timeout: LONG_MS);
    same($db->getPoolStats()['idle'], 2);

    $isOver = false;
    $hold = function () use ($db, &$isOver): int {
        $session = backend($db);
        pauseUntil(function () use (&$isOver): bool {
            return $isOver;
        });
        return $session;
    };
    $tasks = array_map(fn () => launch($hold), range(1, 5));
    pauseUntil(fn () => $db->getPoolStats()['waiting'] === 3);
    $stock = thrown(fn () => pdo(more: $login));
    same(preg_match('/too many connections|max_user_connections/', $stock->getMessage()), 1);

    // A script's own PDO in a factory is recognised too. Its pool has one other resource.
    $made = 0;
    $factory = function () use (&$made, $login): object {
        return $made++ ? pdo(more: $login) : new stdClass();
    };
    $pool = new OxPHP\Shared\Pool($factory, maxSize: 2);
    $held = $pool->acquire();
    $waiter = launch(fn () => $pool->acquire()->get()::class);
    pauseUntil(fn () => $pool->stats()->waiting() === 1 || $waiter->isTerminated());
    $held->release();
    same(outcome($waiter), 'stdClass');

    $isOver = true;
    same(array_map(fn (Fiber $it): string => get_debug_type(outcome($it)), $tasks), array_fill(0, 5, 'int'));
    same([error_get_last(), Lanepool\inspect($db->getPoolStats()['id'])['acquires']['failed']], [null, 0]);

    $db = $tasks = $hold = null;
    $sessions = pick(null, 'pg_stat_activity WHERE usename', 'information_schema.processlist WHERE user');
    $awaitNone = fn () => pauseUntil(fn () => !one($admin, "SELECT COUNT(*) FROM $sessions = '$user'"));
    $awaitNone();

    // A task that holds all the others gets the server's error, and so does any with no others.
    $objects = array_map(fn ($name) => linked(more: $login, name: $user . $name, timeout: LONG_MS), [1, 1, 1, 2]);
    $errorOf = fn (PDO $db): ?string => thrown(fn () => backend($db))?->getMessage();
    $errors = outcome(launch(fn () => array_map($errorOf, $objects)));
    same($errors, [null, null, $stock->getMessage(), $stock->getMessage()]);
    $objects = null;
    gc_collect_cycles();
    $awaitNone();
    $admin->exec("DROP $account");
});
?>
--EXPECT--
done
