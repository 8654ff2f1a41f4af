<?php

// Fibers that each run one slow query, for src/overlap.rs. It reads `driver tls suspends fibers connections seconds`,
// and answers with the nanoseconds that they took together, and those of the longest gap of a 10 ms timer.

declare(strict_types=1);

use Lanepool\Perf\OnRevolt;
use Lanepool\Tests\Check;
use Revolt\EventLoop;

require __DIR__ . '/../../tests/processes/support/autoload.php';
require __DIR__ . '/OnRevolt.php';

OnRevolt::load();
[$driver, $hasTls, $suspends, $fibers, $connections, $seconds] = fscanf(STDIN, '%s %d %d %d %d %f');
$dsn = getenv('LANEPOOL_' . strtoupper($driver) . '_DSN') ?: throw new RuntimeException("No $driver server was found");

$options = [Lanepool\PDO::ATTR_POOL_MAX => $connections, Lanepool\PDO::ATTR_POOL_SUSPEND => (bool) $suspends];
if ($driver === 'pgsql') {
    $dsn .= ';sslmode=' . ($hasTls ? 'require' : 'disable');
    $cipher = 'SELECT pid, cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
    $slow = "SELECT ?::integer, pg_sleep($seconds)";
} else {
    $authority = PHP_VERSION_ID >= 80400 ? Pdo\Mysql::ATTR_SSL_CA : PDO::MYSQL_ATTR_SSL_CA;
    $options += $hasTls ? [$authority => getenv('LANEPOOL_TLS_CA')] : [];
    $cipher = "SHOW SESSION STATUS LIKE 'Ssl_cipher'";
    $slow = "SELECT ?, SLEEP($seconds)";
}
$db = new Lanepool\PDO($dsn, options: $options);

// Each of these keeps its connection until all have one.
$holders = [];
for ($i = 0; $i < $connections; $i++) {
    EventLoop::queue(static function () use ($db, $cipher, $hasTls, $connections, &$holders): void {
        Check::same((bool) $hasTls, (bool) $db->query($cipher)->fetchColumn(1), 'the connection has TLS');
        $holders[] = $own = EventLoop::getSuspension();
        if (count($holders) === $connections) {
            EventLoop::defer(static function () use ($holders): void {
                array_walk($holders, static fn (EventLoop\Suspension $holder) => $holder->resume());
            });
        }
        $own->suspend();
    });
}
EventLoop::run();
$holders = [];

$answered = $longestGap = 0;
$start = $lastTick = hrtime(true);
$tick = static function () use (&$longestGap, &$lastTick): void {
    [$longestGap, $lastTick] = [max($longestGap, hrtime(true) - $lastTick), hrtime(true)];
};
$timer = EventLoop::repeat(0.01, $tick);
for ($i = 0; $i < $fibers; $i++) {
    // A queued callback would share its fiber, and so its session, with the next if it never suspended.
    EventLoop::queue((new Fiber(static function () use ($db, $slow, $i, $fibers, $timer, $tick, &$answered): void {
        $statement = $db->prepare($slow);
        $statement->execute([$i]);
        Check::same($i, (int) $statement->fetchColumn(), 'the answer');
        if (++$answered === $fibers) {
            $tick();
            EventLoop::cancel($timer);
        }
    }))->start(...));
}
EventLoop::run();

Check::same([$fibers, $connections], [$answered, $db->getPoolStats()['created']], 'answers and connections');
echo $lastTick - $start, " $longestGap\n";
