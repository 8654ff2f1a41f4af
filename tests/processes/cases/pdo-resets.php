<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

// Under FPM each request starts as on a new connection, and none costs a reconnect.

$visit = fn (Fpm $fpm, array $site, array $steps): array => $fpm->send(compact('site', 'steps'))->result()['answers'];
$mysqlOption = fn (string $name): int
    => constant(class_exists(\Pdo\Mysql::class) ? "Pdo\\Mysql::ATTR_$name" : "PDO::MYSQL_ATTR_$name");

/** Has one request make each change, and requires that the next sees what a plain PDO sees, on the same session. */
$undoes = function (Sandbox $box, Database $db, array $account, string $probe, array $changes) use ($visit): void {
    $new = (new PDO(...$account))->query($probe)->fetchColumn();
    [$fpm, $site] = [$box->fpm(1), ['account' => $account, 'host' => true, 'pool' => ['MAX' => 1]]];
    [$first, $session] = $visit($fpm, $site, [$probe, $db->sessionId()]);
    Check::same($new, $first, 'the first request');
    foreach ($changes as $change) {
        Check::that($visit($fpm, $site, [['prepared', $change], $probe]) !== [$new], "$change has no effect");
        Check::same([$new, $session], $visit($fpm, $site, [$probe, $db->sessionId()]), "after $change");
    }
};

$tests = [];
foreach (['plaintext' => false, 'TLS' => true] as $link => $tls) {
    $test = function (Sandbox $box, Database $db) use ($undoes, $tls): void {
        $table = $db->table('n INT');
        $common = [$db->label('mine'), "CREATE TEMPORARY TABLE $table AS SELECT 1 AS n"];
        [$more, $changes] = $db instanceof Postgres ? [
            "current_setting('timezone'), (SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory')",
            ["SET timezone = 'Asia/Tokyo'", "SET timezone = 'Europe/Oslo'", 'SELECT pg_advisory_lock(9)'],
        ] : [
            "@@time_zone, IS_FREE_LOCK('mine')",
            ["SET time_zone = '+09:00'", "SET time_zone = '+01:00'", "SELECT GET_LOCK('mine', 0)"],
        ];
        $probe = "SELECT CONCAT(({$db->readLabel()}), (SELECT COUNT(*) FROM $table), $more)";
        $undoes($box, $db, (array) $db->account(2, $tls), $probe, [...$common, ...$changes]);
    };
    $tests += Database::each("settings, tables and locks over $link", $test);
}

return [
    ...$tests,

    'a compressed link' => function (Sandbox $box) use ($visit, $mysqlOption): void {
        $account = ['options' => [$mysqlOption('COMPRESS') => true]] + (array) ($db = new MariaDb())->account(2);
        [$fpm, $site] = [$box->fpm(1), ['account' => $account, 'host' => true, 'pool' => ['MAX' => 1]]];
        $steps = [$db->readLabel(), ['exec', $db->label('mine')], $db->readLabel()];
        Check::same([['', 'mine'], ['', 'mine']], [$visit($fpm, $site, $steps), $visit($fpm, $site, $steps)], 'labels');
        Check::same(1, $box->takeLines('the link is compressed'), 'lines in the log');
    },

    "what MySQL's login sets" => function (Sandbox $box) use ($undoes, $mysqlOption): void {
        $account = (array) ($db = new MariaDb())->account(2);
        $account['dsn'] .= ';charset=koi8r';
        $account['options'] = [$mysqlOption('INIT_COMMAND') => "SET @command = 'ran'"];
        [$user, $role] = ["{$account['username']}@'127.0.0.1'", "role_{$account['username']}"];
        $db->exec("CREATE ROLE $role; GRANT $role TO $user; SET DEFAULT ROLE $role FOR $user;
            ALTER USER $user WITH MAX_STATEMENT_TIME 30; SET GLOBAL init_connect = 'SET @connect = 1'");
        $probe = "SELECT CONCAT_WS('|', @command, @connect, CURRENT_ROLE(), DATABASE(), @@max_statement_time,
            @@character_set_client, @@character_set_results, @@collation_connection)";
        try {
            $undoes($box, $db, $account, $probe, [
                'SET @command = 2', 'SET @connect = 2', 'SET ROLE NONE', 'USE information_schema',
                'SET max_statement_time = 0', 'SET NAMES latin1',
            ]);
        } finally {
            $db->exec("SET GLOBAL init_connect = ''");
        }
    },

    'a DSN without a database' => function (Sandbox $box) use ($visit): void {
        $account = (array) ($db = new MariaDb())->account(2);
        $site = ['account' => ['dsn' => str_replace(';dbname=lanepool', '', $account['dsn'])] + $account];
        [$fpm, $probe] = [$box->fpm(1), ['SELECT DATABASE() IS NULL', $db->sessionId()]];
        Check::same($visit($fpm, $site, $probe), $visit($fpm, $site, $probe), 'the second request');
        Check::same(0, $visit($fpm, $site, [['exec', 'USE lanepool'], ...$probe])[0], 'no database after USE');
        Check::same(1, $visit($fpm, $site, $probe)[0], 'no database in the next request');
    },

    ...Database::each("an error's text stays with its request", function (Sandbox $box, Database $db) use ($visit) {
        [$fpm, $site] = [$box->fpm(1), ['account' => $db->account(1)]];
        // Beside an error of PDO's own, the drivers repeat the text of their last.
        $probe = [['attempt', ['get', 'getAttribute', PDO::ATTR_CURSOR_NAME]], ['get', 'errorInfo'], $db->sessionId()];
        $new = $visit($fpm, $site, $probe);
        Check::contains('private', $visit($fpm, $site, [['errorOf', ['exec', 'SELECT private']]])[0][2]);
        Check::same($new, $visit($fpm, $site, $probe), "the next request's error");
    }),

    ...Database::each("a request's locks go as it ends", function (Sandbox $box, Database $db) use ($visit): void {
        $lock = $db instanceof Postgres ? 'SELECT pg_try_advisory_lock(9)::int' : "SELECT GET_LOCK('mine', 0)";
        Check::same([1], $visit($box->fpm(1), ['account' => $account = $db->account(2)], [$lock]), 'the lock');
        $other = new PDO(...(array) $account);
        Check::eventually(1, fn (): int => $other->query($lock)->fetchColumn(), 'the lock, while the worker sleeps');
    }),
];
