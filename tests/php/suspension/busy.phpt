--TEST--
A second task that enters a busy connection gets an error, and never the other's reply
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--INI--
error_reporting=E_ALL & ~E_DEPRECATED
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachGate(function (Suspension\Gate $gate, string $t): void {
    foreach ([false, true] as $emulates) {
        $db = linked([PDO::ATTR_EMULATE_PREPARES => $emulates], max: 2);
        $made = new stdClass();
        $task = launch(function () use ($db, $made, $t): array {
            $made->read = $db->query("SELECT v FROM $t ORDER BY id");
            $made->closed = $db->query('SELECT 1');
            $made->freed = $db->query('SELECT 2');
            $made->cycle = [$db->query('SELECT 3')];
            $made->cycle[] = (object) [$made->cycle[0]];
            $made->cycle[1]->self = $made->cycle[1];
            $made->cursor = $db->prepare('SELECT 4', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
            $made->cursor->execute();
            $made->running = $db->prepare("SELECT v FROM $t WHERE id = ?");
            $made->isReady = true;
            Fiber::suspend();
            $made->running->execute([2]);
            return [$made->running->fetchAll(PDO::FETCH_COLUMN), one($db, "SELECT 'after'")];
        });
        pauseUntil(fn () => isset($made->isReady));
        $gate->close();
        $task->resume();
        $gate->awaitWaiting(1);

        $state = fn (Closure $action) => thrown($action)?->getCode();
        $running = $made->running;
        foreach (
            [
                $running->fetch(...), $running->fetchAll(...), $running->fetchColumn(...), $running->closeCursor(...),
                $running->fetchObject(...), fn () => $running->bindValue(1, 3), fn () => iterator_to_array($running),
                fn () => $running->setFetchMode(PDO::FETCH_OBJ), fn () => $running->getColumnMeta(0),
                pick(null, $made->cursor->fetch(...), $running->nextRowset(...)),
            ] as $index => $action
        ) {
            same([$index, $state($action)], [$index, 'HY010']);
        }
        same(thrown(fn () => $running->execute([3])) instanceof PDOException, true);

        // What needs no server still works, and the caller's own session is another connection.
        same($made->read->fetchAll(PDO::FETCH_COLUMN), ['a', 'b', 'c']);
        same([$made->closed->closeCursor(), one($db, "SELECT 'own'")], [true, 'own']);
        $made->freed = $made->cycle = $made->cursor = null;
        gc_collect_cycles();

        $gate->open();
        same(outcome($task), [['b'], 'after']);
    }

    // A large object's stream reaches libpq unseen. That costs the connection, and no more.
    if (driver() === 'pgsql') {
        $task = launch(function () use ($db, $made): void {
            $db->beginTransaction();
            $made->stream = $db->pgsqlLOBOpen($db->pgsqlLOBCreate(), 'w');
            $db->pgsqlLOBCreate();
        });
        pauseUntil(fn () => isset($made->stream));
        fread($made->stream, 10);
        $silent = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        same(outcome($task) instanceof PDOException, true);
    }

    // The main flow's call is guarded too.
    $gate->close();
    $statement = $db->prepare("SELECT v FROM $t WHERE id = 3");
    spawn(function () use ($gate, $statement, &$code): void {
        $gate->awaitWaiting(1);
        $code = thrown($statement->fetch(...))?->getCode();
        $gate->open();
    });
    same([$statement->execute(), $statement->fetchColumn(), $code], [true, 'c', 'HY010']);
});
?>
--EXPECT--
done
