--TEST--
A session moves to another process and back
--EXTENSIONS--
pcntl
--SKIPIF--
<?php
require __DIR__ . '/databases.inc';
if (!array_diff(drivers(), ['sqlite'])) {
    exit('skip neither server is installed');
}
count(array_diff(drivers(), ['sqlite'])) === 2 || print 'info SKIPPED on one server, for want of it or its driver';
?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

function shared(): Lanepool\PDO
{
    $options = [PDO::ATTR_EMULATE_PREPARES => false];
    $db = pooled($options, max: 1, name: table() . driver(), scope: Lanepool\Scope::Host);
    $db->exec(set(20));
    return $db;
}

/** Each turn has a new object, as a request would. */
function turn(): int
{
    $db = shared();
    $text = "it's \\" . random_int(0, PHP_INT_MAX);
    same([one($db, 'SELECT ' . $db->quote($text)), setting($db)], [$text, 20]);
    $session = backend($db);
    if (driver() === 'pgsql') {
        same(str_starts_with($db->getAttribute(PDO::ATTR_SERVER_INFO), "PID: $session;"), true);
    }
    return $session;
}

// The child is first, so that it inherits no connection.
[$parent, $child] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
array_map(fn ($end) => stream_set_timeout($end, 600), [$parent, $child]);
if (($pid = pcntl_fork()) === 0) {
    fclose($parent);
    while ($driver = trim((string) fgets($child))) {
        fwrite($child, turn() . "\n");
    }
    exit;
}
fclose($child);

onEach(function () use ($parent): void {
    $inChild = fn (): int => fwrite($parent, driver() . "\n") ? (int) fgets($parent) : 0;
    $session = turn();
    same([$inChild(), turn(), $inChild(), turn(), $inChild()], array_fill(0, 5, $session));
    $stats = shared()->getPoolStats();
    same([$stats['created'], $stats['moved'], array_filter($stats['unmoved'])], [1, 6, []]);
    // One of the two processes ends with the session, and the other without.
    driver() === 'pgsql' && $inChild();
}, ['pgsql', 'mysql']);
fclose($parent);
pcntl_waitpid($pid, $status);
echo "status $status\n";
?>
--EXPECT--
done
status 0
