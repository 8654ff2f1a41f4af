<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

// What libpq and mysqlnd keep about a session must stay true when another is put under them.

$neverMoves = function (Sandbox $box, Database $db, array $site, string $reason, array $launcher = []): void {
    $pair = [new Sharer($box, $db, $site, $launcher), new Sharer($box, $db, $site, $launcher)];
    $sessions = array_map(fn (int $at): int => $pair[$at]->run(['nonce'], $db->sessionId())[0], [0, 1, 0, 1]);
    Check::same(4, count(array_unique($sessions)), 'different sessions');
    $pair[0]->await('unmoved', [$reason => 3]);
    Check::same([0, 3], [$pair[0]->stats()['moved'], $pair[0]->stats()['revoked']], 'moved and revoked');
};

/** Each in turn gets the session, with or without a setting before and after the move, and quotes at once. */
$quotes = function (Sandbox $box, Database $db, array $account, string $setting, string $special, string $plain): void {
    [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($account));
    $kinds = [[[], $plain], [[['exec', $setting]], $special]];
    foreach ([1, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 1] as $turn => $kind) {
        $text = bin2hex($kinds[$kind][1]);
        $answers = [$a, $b][$turn % 2]->run(...[...$kinds[$kind][0], ['quoted', $text], $db->sessionId()]);
        Check::same([$text, $session], $answers, "what the server read in turn $turn");
    }
};
$injection = "\\' OR 1 = 1 -- \\";

/** Has `$canceller` send a cancel request while `$holder` waits in a query, which must go on. */
$survivesCancel = function (Postgres $db, Account $account, Sharer $holder, Sharer $canceller): void {
    $db->exec('SELECT pg_advisory_lock(8)');
    $holder->worker->send('run', "SELECT 'finished' FROM pg_advisory_xact_lock(8)");
    Check::eventually(1, fn (): int => $db->sessions($account, busy: true), 'sessions in a query');
    Check::same([true], $canceller->run(['cancel']), 'a cancel request was sent');
    $db->exec('SELECT pg_advisory_unlock(8)');
    Check::same(['finished'], $holder->worker->receive(), 'the query');
};

return [
    ...Database::each('TLS is revoked', function (Sandbox $box, Database $db) use ($neverMoves): void {
        $neverMoves($box, $db, Sharer::site($db->account(2, tls: true)), 'encrypted');
    }),

    'TLS by sslmode=prefer is revoked' => function (Sandbox $box) use ($neverMoves): void {
        $account = (array) ($db = new Postgres())->account(2, tls: true);
        $account['dsn'] = str_replace('verify-ca', 'prefer', $account['dsn']);
        $neverMoves($box, $db, Sharer::site($account), 'encrypted');
    },

    'a compressed link is revoked' => function (Sandbox $box) use ($neverMoves): void {
        $account = (array) ($db = new MariaDb())->account(2);
        $option = class_exists(\Pdo\Mysql::class) ? \Pdo\Mysql::ATTR_COMPRESS : PDO::MYSQL_ATTR_COMPRESS;
        $neverMoves($box, $db, Sharer::site(['options' => [$option => true]] + $account), 'encrypted');
    },

    'one that the pool had no descriptor for is closed' => function (Sandbox $box): void {
        $account = ($db = new MariaDb())->account(2);
        $holder = new Sharer($box, $db, Sharer::site($account));
        $holder->run(['attempt', ['exec', 'KILL CONNECTION_ID()']]);
        Check::eventually(0, fn (): int => $db->sessions($account), 'sessions at first');
        $holder->run(['withOneDescriptor', 'SELECT 1', ['call', 'release']], ['closePool']);
        Check::eventually(0, fn (): int => $db->sessions($account), 'sessions');
    },

    'an unknown libpq is revoked' => function (Sandbox $box) use ($neverMoves): void {
        $site = Sharer::site(($db = new Postgres())->account(2));
        $neverMoves($box, $db, $site, 'unsupported', Sharer::withShim('LIBPQ_IS_UNKNOWN=1'));
    },

    'a session that listens from the start is revoked' => function (Sandbox $box) use ($neverMoves): void {
        $site = Sharer::site(($db = new Postgres())->account(2), ['INIT_SQL' => 'LISTEN news']);
        $neverMoves($box, $db, $site, 'session');
    },

    // The session may come back before its last holder has heard that it left.
    'two that take turns never connect again' => function (Sandbox $box): void {
        [$a, $b] = Sharer::pair($box, $db = new Postgres(), Sharer::site($db->account(2)));
        for ($turn = 0; $turn < 6000; $turn++) {
            [$a, $b, $b, $a][$turn % 4]->session();
        }
        Check::same(['no_handle' => 1], $a->stats()['unmoved'], 'connections that were closed');
    },

    'the backend pid is true' => function (Sandbox $box): void {
        [$a, $b, $session] = Sharer::pair($box, $db = new Postgres(), Sharer::site($db->account(2)));
        foreach ([$a, $b, $b, $a] as $holder) {
            Check::contains("PID: $session;", $holder->run(['get', 'getAttribute', PDO::ATTR_SERVER_INFO])[0]);
        }
        Check::same([$session], $a->run(['attempt', ['get', 'pgsqlGetPid']]), 'pgsqlGetPid()');
    },

    'a handle without a session cannot cancel its last' => function (Sandbox $box) use ($survivesCancel): void {
        $site = Sharer::site($account = ($db = new Postgres())->account(2));
        ($holder = new Sharer($box, $db, $site))->session();
        $session = ($opener = new Sharer($box, $db, $site, Sharer::withShim()))->session();
        Check::same($session, $holder->session(), 'the session');
        $survivesCancel($db, $account, $holder, $opener);
    },

    'a handle with another session cannot cancel its first' => function (Sandbox $box) use ($survivesCancel): void {
        $site = Sharer::site($account = ($db = new Postgres())->account(3), ['MAX' => 2]);
        $begin = ['call', 'beginTransaction'];
        $holder = new Sharer($box, $db, $site);
        $holder->run(['inSuspendedFiber', [$begin]], 'SELECT 1');
        $session = ($opener = new Sharer($box, $db, $site, Sharer::withShim()))->session();
        Check::same([$session], $holder->hold($begin, $db->sessionId(), ['letGo']), 'the session');
        Check::that($opener->hold($begin, $db->sessionId()) !== [$session], 'both have one session');
        Check::same(2, $opener->stats()['moved'], 'moves');
        $survivesCancel($db, $account, $holder, $opener);
    },

    'a handle can cancel a session that has moved to it' => function (Sandbox $box): void {
        $site = Sharer::site(($db = new Postgres())->account(2));
        ($holder = new Sharer($box, $db, $site, Sharer::withShim()))->session();
        $session = (new Sharer($box, $db, $site))->session();
        Check::same([$session], $holder->hold($db->sessionId()), 'the session');
        // The child has the holder's key, while the holder is in its query.
        $answers = $holder->run(['cancelSoon', $db->sleep(20)]);
        Check::same('57014', $answers[0][0], 'the SQLSTATE');
    },

    'quote() follows standard_conforming_strings' => function (Sandbox $box) use ($quotes, $injection): void {
        $account = (array) ($db = new Postgres())->account(2);
        $quotes($box, $db, $account, 'SET standard_conforming_strings = off', $injection, $injection);
    },

    'quote() follows NO_BACKSLASH_ESCAPES' => function (Sandbox $box) use ($quotes, $injection): void {
        $account = (array) ($db = new MariaDb())->account(2);
        $quotes($box, $db, $account, "SET sql_mode = 'NO_BACKSLASH_ESCAPES'", $injection, $injection);
    },

    // In Shift JIS the second byte of this character is a backslash.
    'quote() follows client_encoding' => function (Sandbox $box) use ($quotes, $injection): void {
        $account = (array) ($db = new Postgres())->account(2);
        $db->exec("CREATE DATABASE {$account['username']} TEMPLATE template0 ENCODING UTF8");
        $account['dsn'] = str_replace('dbname=postgres', "dbname={$account['username']}", $account['dsn']);
        $db->exec("ALTER ROLE {$account['username']} SET standard_conforming_strings = off");
        $quotes($box, $db, $account, 'SET client_encoding = SJIS', "\x95\x5c$injection", "\u{3042}$injection");
    },

    "quote() follows the DSN's character set" => function (Sandbox $box) use ($injection): void {
        $account = (array) ($db = new MariaDb())->account(2);
        foreach (['gbk' => "\xbf\x5c$injection", 'latin1' => "\xbf$injection"] as $name => $text) {
            $site = Sharer::site(['dsn' => "{$account['dsn']};charset=$name"] + $account);
            $turns[] = [new Sharer($box, $db, $site), bin2hex($text), $name];
        }
        foreach ([...$turns, ...$turns] as [$sharer, $text, $name]) {
            Check::same([$text, $name], $sharer->run(['quoted', $text], 'SELECT @@character_set_client'), $name);
        }
    },
];
