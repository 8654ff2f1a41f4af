--TEST--
A fork child neither uses its parent's session, nor cancels its queries
--EXTENSIONS--
pcntl
--INI--
lanepool.auto_pool=2
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

onEachLink(function (): void {
    $link = native();
    $session = session($link);
    [$parent, $child] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    array_map(fn ($end) => stream_set_timeout($end, 600), [$parent, $child]);

    if (($pid = pcntl_fork()) === 0) {
        fgets($child);
        driver() === 'pgsql' && same(@pg_cancel_query($link), false);
        same(complaint(fn () => session($link)) !== '', true);
        same(session(pdo()) !== $session, true);
        exit;
    }
    // The next borrower is in a query while the child tries.
    driver() === 'pgsql' ? pg_close($link) : $link->close();
    $next = native();
    $sleep = pick(null, "SELECT 'finished' FROM pg_sleep(0.5)", "SELECT IF(SLEEP(0.5), 'killed', 'finished')");
    driver() === 'pgsql' ? pg_send_query($next, $sleep) : $next->query($sleep, MYSQLI_ASYNC);
    fwrite($parent, "go\n");
    pcntl_waitpid($pid, $status);
    $row = driver() === 'pgsql' ? pg_fetch_row(pg_get_result($next)) : $next->reap_async_query()->fetch_row();
    same([$status, $row, @session($next)], [0, ['finished'], $session]);
    driver() === 'pgsql' && pg_close($next);
    $next = null;

    // A persistent handle is found again by its arguments, and must not be the parent's.
    $persistent = fn () => driver() === 'pgsql' ? pg_pconnect(conninfo()) : pdo([PDO::ATTR_PERSISTENT => true]);
    $session = session($kept = $persistent());
    if (($pid = pcntl_fork()) === 0) {
        same(session(@$persistent()) !== $session, true);
        exit;
    }
    pcntl_waitpid($pid, $status);
    same([$status, session($kept)], [0, $session]);
    driver() === 'pgsql' && pg_close($kept);
});
?>
--EXPECT--
done
