<?php

// One large transfer over TLS, for src/transfer.rs. It reads `driver megabytes`, and answers with the
// elapsed and the CPU nanoseconds, and the peak resident bytes before the transfer and after it.

declare(strict_types=1);

use Lanepool\Tests\Check;

require __DIR__ . '/../../tests/processes/support/autoload.php';

[$driver, $megabytes] = fscanf(STDIN, '%s %d');
$dsn = getenv('LANEPOOL_' . strtoupper($driver) . '_DSN') ?: throw new RuntimeException("No $driver server was found");

// In both, a megabyte is 1,000 rows of 1,000 bytes.
if ($driver === 'pgsql') {
    $options = [];
    $cipher = 'SELECT pid, cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
    $transfer = static function (PDO $db) use ($megabytes): void {
        $copy = $db->{PHP_VERSION_ID >= 80400 ? 'copyToFile' : 'pgsqlCopyToFile'}(...);
        $rows = "(SELECT repeat('x', 999) FROM generate_series(1, 1000) a, generate_series(1, $megabytes) b)";
        Check::that($copy($rows, '/dev/null'), 'the COPY failed');
    };
} else {
    $prefix = PHP_VERSION_ID >= 80400 ? 'Pdo\Mysql::' : 'PDO::MYSQL_';
    $options = [
        constant("{$prefix}ATTR_SSL_CA") => getenv('LANEPOOL_TLS_CA'),
        constant("{$prefix}ATTR_USE_BUFFERED_QUERY") => false,
    ];
    $cipher = "SHOW SESSION STATUS LIKE 'Ssl_cipher'";
    $transfer = static function (PDO $db) use ($megabytes): void {
        // The server would evaluate REPEAT() for each row, and that would be most of the time.
        $text = str_repeat('x', 1000);
        $rows = $db->query(<<<SQL
            WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
            SELECT '$text' AS x FROM n a, n b WHERE a.i <= $megabytes
            SQL);
        for ($bytes = 0; ($row = $rows->fetchColumn()) !== false;) {
            $bytes += strlen($row);
        }
        Check::same($megabytes * 1_000_000, $bytes, 'bytes in the result');
    };
}
$connect = static fn (): PDO => PHP_VERSION_ID >= 80400
    ? PDO::connect($dsn, options: $options)
    : new PDO($dsn, options: $options);
$session = static fn (PDO $db): int
    => $db->query($driver === 'pgsql' ? 'SELECT pg_backend_pid()' : 'SELECT CONNECTION_ID()')->fetchColumn();
$peak = static fn (): int => 1024 * sscanf(strstr(file_get_contents('/proc/self/status'), 'VmHWM:'), 'VmHWM: %d')[0];
$cpu = static function (): int {
    $used = getrusage();
    $seconds = $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec'];
    return 1000 * (1_000_000 * $seconds + $used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']);
};

// A connection that the pool could not take over would not be lent twice, and would measure only the driver.
$first = $session($connect());
$db = $connect();
Check::same(ini_get('lanepool.auto_pool') > 0, $session($db) === $first, 'the session is reused');
Check::that((bool) $db->query($cipher)->fetchColumn(1), 'the connection has no TLS');

[$peakBefore, $cpuBefore, $start] = [$peak(), $cpu(), hrtime(true)];
$transfer($db);
echo hrtime(true) - $start, ' ', $cpu() - $cpuBefore, " $peakBefore ", $peak(), "\n";
