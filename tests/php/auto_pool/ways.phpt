--TEST--
Every way to connect borrows, gets a clean session, and gives back
--INI--
lanepool.auto_pool=1
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

class Mine extends PDO
{
}

onEachLink(function (): void {
    file_put_contents($file = __DIR__ . '/dsn.txt', linkDsn());
    $ways = [
        PDO::class => fn () => pdo(),
        Mine::class => fn () => new Mine(linkDsn(), options: linkOptions()),
        'PDO from a file' => fn () => @new PDO("uri:file://$file", options: linkOptions()),
    ];
    if (PHP_VERSION_ID >= 80400) {
        $ways['Pdo\\' . ucfirst(driver())] = fn () => PDO::connect(linkDsn(), options: linkOptions());
    }
    if (driver() === 'pgsql') {
        $ways[PgSql\Connection::class] = fn () => pg_connect(conninfo());
        $ways['PgSql\Connection in steps'] = function () {
            $link = pg_connect(conninfo(), PGSQL_CONNECT_ASYNC);
            same(pg_connect_poll($link), PGSQL_POLLING_OK);
            return $link;
        };
    } else {
        $ways[mysqli::class] = fn () => mysqli();
        $ways += $GLOBALS['hasTls'] ? [] : [
            'mysqli by its constructor' => fn () => new mysqli(...mysqliArguments()),
            'mysqli by the function' => fn () => mysqli_connect(...mysqliArguments()),
            'mysqli by connect()' => fn () => [$link = new mysqli(), $link->connect(...mysqliArguments())][0],
            'mysqli by mysqli_real_connect()' => fn () => [$link = mysqli_init(), mysqli_real_connect($link, ...mysqliArguments())][0],
        ];
    }
    $read = pick(null, 'SHOW geqo_threshold', 'SELECT @@max_error_count');
    $cipher = pick(null, 'SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()', "SHOW STATUS WHERE Variable_name = 'Ssl_cipher' AND Value <> ''");
    $default = ask(admin(), $read);
    foreach ($ways as $way => $connect) {
        $sessions = [];
        foreach (['closed', 'freed', 'last'] as $end) {
            $handle = $connect();
            same([$handle::class, ask($handle, $read), stats('in_use')], [strtok($way, ' '), $default, 1]);
            same(ask($handle, $cipher) !== null, $GLOBALS['hasTls']);
            $sessions[session($handle)] = ask($handle, set(77));
            // ext/pgsql keeps its newest link as the default one, so that is never freed.
            $handle instanceof PgSql\Connection && pg_close($handle);
            $handle instanceof mysqli && $end === 'closed' ? $handle->close() : $handle = null;
            same([$way, $end, stats('in_use')], [$way, $end, 0]);
        }
        same([$way, count($sessions)], [$way, 1]);
    }
});
?>
--EXPECT--
done
