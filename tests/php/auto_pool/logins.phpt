--TEST--
A borrower gets no session that its own settings could not have opened
--INI--
lanepool.auto_pool=1
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

/** Says whether the session before `$change` serves the same call after it. */
function survives(Closure $connect, Closure $change): bool
{
    $before = session($connect());
    $change();
    return session($connect()) === $before;
}

onEachLink(function (): void {
    same(survives(pdo(...), fn () => putenv('UNRELATED=' . mt_rand())), true);
    same(complaint(fn () => new PDO(str_replace(part('password'), 'wrong', linkDsn()), options: linkOptions())) !== '', true);

    if ($GLOBALS['hasTls']) {
        // A certificate that no longer vouches for the server.
        copy(getenv('LANEPOOL_TLS_CA'), $ca = __DIR__ . '/logins.crt');
        $verified = fn () => driver() === 'pgsql' ? pdo([], ";sslrootcert=$ca") : pdo([mysqlOption('SSL_CA') => $ca]);
        same(survives($verified, fn () => null), true);
        file_put_contents($ca, "no certificate\n");
        same(complaint($verified) !== '', true);

        // The name in the certificate is another, which only the stricter setting minds.
        $lax = fn () => driver() === 'pgsql'
            ? pdo([], ';host=localhost;hostaddr=127.0.0.1;sslmode=verify-ca')
            : pdo([mysqlOption('SSL_VERIFY_SERVER_CERT') => false], ';host=127.1');
        $strict = fn () => pdo([], driver() === 'pgsql' ? ';host=localhost;hostaddr=127.0.0.1' : ';host=127.1');
        same([complaint($lax), complaint($strict) !== ''], ['', true]);
    }
    if (driver() === 'mysql') {
        same(array_map(fn ($it) => ask(pdo([], ";charset=$it"), 'SELECT @@character_set_client'), ['koi8r', 'gbk']), ['koi8r', 'gbk']);
        return;
    }
    putenv('PGOPTIONS=-c geqo_threshold=31');
    same(setting(pdo()), 31);

    // PQreset() keeps the options that the handle was opened with.
    $link = pg_connect(conninfo());
    putenv('PGOPTIONS=-c geqo_threshold=32');
    same([pg_connection_reset($link), ask($link, 'SHOW geqo_threshold'), pg_close($link)], [true, '31', true]);
    same([setting(pdo()), putenv('PGOPTIONS')], [32, true]);

    putenv('PGSERVICEFILE=' . $services = __DIR__ . '/logins.conf');
    foreach ([33, 34] as $value) {
        file_put_contents($services, "[mine]\noptions=-c geqo_threshold=$value\n");
        same(setting(pdo([], ';service=mine')), $value);
    }

    $passwords = __DIR__ . '/logins.pgpass';
    $fromFile = fn () => new PDO(str_replace('password=' . part('password'), "passfile=$passwords", linkDsn()));
    [file_put_contents($passwords, '*:*:*:*:' . part('password')), chmod($passwords, 0600)];
    same(survives($fromFile, fn () => null), true);
    file_put_contents($passwords, '*:*:*:*:wrong');
    same(str_contains(complaint($fromFile), 'password authentication failed'), true);

    $encodings = [];
    foreach (['C.UTF-8', 'C'] as $locale) {
        setlocale(LC_CTYPE, $locale);
        $encodings[] = ask(pdo([], ';client_encoding=auto'), 'SHOW client_encoding');
    }
    same($encodings, ['UTF8', 'SQL_ASCII']);
});
?>
--EXPECT--
done
