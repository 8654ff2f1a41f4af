<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

// What libpq and mysqlnd keep about a session must stay true when another is put under them.

$neverMoves = function (Sandbox $box, Database $db, array $site, string $reason, string $why, array $launcher = []) {
    $pair = [new Sharer($box, $db, $site, $launcher), new Sharer($box, $db, $site, $launcher)];
    $sessions = array_map(fn (int $at): int => $pair[$at]->run(['nonce'], $db->sessionId())[0], [0, 1, 0, 1]);
    Check::same(4, count(array_unique($sessions)), 'different sessions');
    $pair[0]->await('unmoved', [$reason => 4]);
    Check::same([0, 2], [$pair[0]->stats()['moved'], $box->takeLines($why)], 'moves, and lines in the log');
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

return [
    'a compressed link is not shared' => function (Sandbox $box) use ($neverMoves): void {
        $account = (array) ($db = new MariaDb())->account(3);
        $option = class_exists(\Pdo\Mysql::class) ? \Pdo\Mysql::ATTR_COMPRESS : PDO::MYSQL_ATTR_COMPRESS;
        $neverMoves($box, $db, Sharer::site(['options' => [$option => true]] + $account), 'encrypted', 'compressed');
    },

    'without a seam nothing is shared' => function (Sandbox $box) use ($neverMoves): void {
        $site = Sharer::site(($db = new Postgres())->account(3));
        $neverMoves($box, $db, $site, 'unsupported', 'cannot be redirected', Sharer::withoutSeam());
    },

    ...Database::each('too few descriptors leave no session', function (Sandbox $box, Database $db): void {
        $account = $db->account(9);
        foreach (range(0, 5) as $spare) {
            $holder = new Sharer($box, $db, Sharer::site($account));
            $db->kill($holder->session());
            $holder->run(['withDescriptors', $spare, ['attempt', 'SELECT 1'], ['call', 'release']]);
            $holder->run(['nonce'], ['call', 'release'], ['closePool']);
            Check::eventually(0, fn (): int => $db->sessions($account), "sessions, with $spare to spare");
        }
        array_map($box->takeLines(...), ['could not be recorded', 'no descriptor could be opened']);
    }),

    'a session that listens from the start moves, and hears' => function (Sandbox $box): void {
        $site = Sharer::site(($db = new Postgres())->account(2), ['INIT_SQL' => 'LISTEN news']);
        [, $b, $session] = Sharer::pair($box, $db, $site);
        Check::same([$session], $b->hold($db->sessionId()), 'the session');
        $db->exec("NOTIFY news, 'for b'");
        [$heard] = $b->run(['attempt', ['get', 'pgsqlGetNotify', PDO::FETCH_ASSOC, Clock::PATIENCE_MS]]);
        Check::same('for b', $heard['payload'], 'the notification');
    },

    // The session may come back before its last holder has heard that it left.
    'two that take turns never connect again' => function (Sandbox $box): void {
        [$a, $b] = Sharer::pair($box, $db = new Postgres(), Sharer::site($db->account(2)));
        for ($turn = 0; $turn < 6000; $turn++) {
            [$a, $b, $b, $a][$turn % 4]->session();
        }
        Check::same([], $a->stats()['unmoved'], 'connections that were closed');
    },

    'the backend pid is true' => function (Sandbox $box): void {
        [$a, $b, $session] = Sharer::pair($box, $db = new Postgres(), Sharer::site($db->account(2)));
        foreach ([$a, $b, $b, $a] as $holder) {
            Check::contains("PID: $session;", $holder->run(['get', 'getAttribute', PDO::ATTR_SERVER_INFO])[0]);
        }
        Check::same([$session], $a->run(['attempt', ['get', 'pgsqlGetPid']]), 'pgsqlGetPid()');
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
