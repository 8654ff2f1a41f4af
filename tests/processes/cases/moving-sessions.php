<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

// Nothing of one borrower's reaches the next.

$begin = ['call', 'beginTransaction'];
$native = ['call', 'setAttribute', PDO::ATTR_EMULATE_PREPARES, false];

/**
 * Has FPM requests leave each thing in each way, and a script look at what it gets. A probe that `$lags` also sees
 * sessions that are ending, so it is repeated, but on the one session.
 */
$leave = function (Sandbox $box, Database $db, array $leftovers, array $probe, array $clean, bool $lags = false): void {
    [$fpm, $site] = [$box->fpm(1), Sharer::site($db->account(3))];
    $next = new Sharer($box, $db, $site);
    $next->session();
    foreach ($leftovers as $leftover => [$steps, $moves]) {
        foreach (['letGo', 'forget', 'quit', 'crash'] as $ending) {
            $job = ['site' => $site, 'steps' => [$db->sessionId(), ...$steps], 'after' => [[$ending]]];
            $request = $fpm->send($job);
            $request->outcome();
            $next->open($site);
            $look = fn (): array => $next->run($db->sessionId(), ...$probe);
            [$session] = $answers = $look();
            [$expected, $what] = [[$session, ...$clean], "after $leftover and $ending"];
            $lags ? Check::eventually($expected, $look, $what) : Check::same($expected, $answers, $what);
            if ($moves && $ending !== 'crash') {
                Check::same($request->result()['answers'][0], $session, "the session $what");
            }
        }
    }
};

return [
    ...Database::each('a task keeps its session until it releases', function (Sandbox $box, Database $db): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        $a->hold('SELECT 1');
        $b->worker->send('run', $db->sessionId());
        $a->await('waiting', 1);
        Check::same([$session], $a->run($db->sessionId()), "the first task's session");
        Check::same([$session], $b->worker->receive(), "the second task's");
    }),

    ...Database::each('a live statement keeps its session', function (Sandbox $box, Database $db) use ($native): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2), ['MODE' => 'Transaction']));
        $a->hold($native, ['keepStatement', "SELECT 'of a'", true]);
        $b->worker->send('hold', $native, ['keepStatement', "SELECT 'of b'", true], ['again'], $db->sessionId());
        $a->await('waiting', 1);
        Check::same(['of a'], $a->hold(['again'], ['letGo']), 'the first statement');
        Check::same(['of b', $session], $b->worker->receive(), 'the second');
    }),

    ...Database::each('a transaction keeps its session', function (Sandbox $box, Database $db) use ($begin): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2), ['MODE' => 'Transaction']));
        $table = $db->table('n INT');
        foreach ([$begin, ['exec', 'BEGIN']] as $start) {
            $a->hold($start, "SELECT COUNT(*) FROM $table", ['exec', "UPDATE $table SET n = 1"]);
            $b->worker->send('hold', $db->sessionId());
            $a->await('waiting', 1);
            $a->hold($start === $begin ? ['call', 'rollBack'] : ['exec', 'ROLLBACK']);
            Check::same([$session], $b->worker->receive(), 'the session');
        }
    }),

    ...Database::each('no statement is left', function (Sandbox $box, Database $db) use ($leave, $begin, $native) {
        $keep = ['keepStatement', 'SELECT 1 UNION SELECT 2', true];
        $unused = ['keepStatement', 'SELECT 2', false];
        $abort = [$begin, ['attempt', 'SELECT 1 / 0']];
        $leftovers = ['statements' => [[$native, $keep, $unused], true]];
        $leftovers += $db instanceof Postgres ? [
            'a cursor' => [[['keepCursor', 'SELECT 1']], true],
            'one freed in an aborted transaction' => [[$keep, ...$abort, ['letGo'], ['call', 'rollBack']], true],
            'a cursor freed there' => [[['keepCursor', 'SELECT 1'], ...$abort, ['letGo'], ['call', 'rollBack']], true],
            'one that aborted it' => [[$begin, ['attempt', 'SELECT 1 / (random() * 0)'], ['call', 'rollBack']], true],
            'one that is live there' => [[$keep, ...$abort], true],
            "SQL's PREPARE" => [[['exec', 'PREPARE mine AS SELECT 1']], true],
        ] : [
            'one freed amid unread rows' => [[$native, ['unbuffer'], $unused, $keep], false],
            "SQL's PREPARE" => [[['exec', "PREPARE mine FROM 'SELECT 1'"]], true],
        ];
        // MariaDB counts the whole server's, and frees a session's only after it has closed the socket.
        $leave($box, $db, $leftovers, [$db->countStatements()], [0], lags: $db instanceof MariaDb);
    }),

    ...Database::each('no transaction or row is left', function (Sandbox $box, Database $db) use ($leave, $begin) {
        $table = $db->table('n INT PRIMARY KEY');
        $insert = ['exec', "INSERT INTO $table VALUES (1)"];
        $leftovers = [
            'a transaction' => [[$begin, $insert], true],
            'a raw transaction' => [[['exec', 'BEGIN'], $insert], true],
            'a failed transaction' => [[$begin, $insert, ['attempt', $insert]], true],
            "a fiber's transaction" => [[['call', 'release'], ['inSuspendedFiber', [$begin, $insert]]], true],
        ];
        $leftovers += $db instanceof Postgres ? [] : [
            'unread rows' => [[['unbuffer'], ['keepStatement', 'SELECT 1 UNION SELECT 2', true]], false],
            'unread results' => [[['keepStatement', "SELECT 1; BEGIN; $insert[1]", true]], false],
            'autocommit off' => [[['call', 'setAttribute', PDO::ATTR_AUTOCOMMIT, false], $insert], true],
        ];
        $probe = ["SELECT COUNT(*) FROM $table", ['get', 'inTransaction'], ['nonce']];
        $leave($box, $db, $leftovers, $probe, [0, false]);
    }),

    // MySQL's error does not say that the statement has opened one.
    'no transaction is left by a statement that failed' => function (Sandbox $box): void {
        $table = ($db = new MariaDb())->table('n INT PRIMARY KEY');
        $insert = "INSERT INTO $table VALUES (1)";
        $db->exec($insert);
        $site = Sharer::site($db->account(2), ['NAME' => 'manual']);
        $site['account']['options'][PDO::ATTR_AUTOCOMMIT] = false;
        [$a, $b, $session] = Sharer::pair($box, $db, $site);
        $a->run(['inTask', [['attempt', ['exec', $insert]]]]);
        Check::same([0, $session], $b->run('SELECT @@in_transaction', $db->sessionId()), 'without autocommit');
    },

    'no unfinished COPY is left' => function (Sandbox $box): void {
        [$a, $b] = Sharer::pair($box, $db = new Postgres(), Sharer::site($db->account(2)));
        $table = $db->table('n INT');
        foreach (["COPY (SELECT 'for a') TO STDOUT", "COPY $table FROM STDIN"] as $copy) {
            [$session] = $a->run($db->sessionId(), ['attempt', ['exec', $copy]]);
            Check::that($b->run(['nonce'], $db->sessionId()) !== [$session], "the session has moved amid $copy");
        }
    },

    'no notification is left' => function (Sandbox $box): void {
        $db = new Postgres();
        $listen = 'f' . bin2hex(random_bytes(6));
        $db->exec("CREATE FUNCTION $listen() RETURNS int LANGUAGE plpgsql AS 'BEGIN LISTEN news; RETURN 1; END'");
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        $a->run("SELECT $listen()", ['exec', "NOTIFY news, 'for a'"]);
        foreach ([$b, $a] as $next) {
            $db->exec("NOTIFY news, 'for nobody'");
            $answers = $next->run($db->sessionId(), ['attempt', ['get', 'pgsqlGetNotify']]);
            Check::same([$session, false], $answers, 'the session, and a notification');
        }
    },

    ...Database::each('no session state is left', function (Sandbox $box, Database $db) use ($leave): void {
        [$table, $isPostgres] = [$db->table('n INT'), $db instanceof Postgres];
        $changes = [
            'a variable' => [['exec', $db->label('mine')]],
            'a temporary table' => [['exec', "CREATE TEMPORARY TABLE $table AS SELECT 1 AS n"]],
            'a lock' => [$isPostgres ? 'SELECT pg_advisory_lock(9)' : "SELECT GET_LOCK('mine', 0)"],
        ];
        foreach ($changes as $change => $steps) {
            $leftovers[$change] = [$steps, true];
            $leftovers["$change in a task"] = [[['call', 'release'], ['inTask', $steps]], true];
        }
        $locks = $isPostgres
            ? "SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
            : "SELECT IS_USED_LOCK('mine') <=> CONNECTION_ID()";
        $leave($box, $db, $leftovers, [$db->readLabel(), "SELECT COUNT(*) FROM $table", $locks], ['', 0, 0]);
    }),

    ...Database::each('no last id is left', function (Sandbox $box, Database $db): void {
        $isPostgres = $db instanceof Postgres;
        $table = $db->table('n INT, id SERIAL');
        $isPostgres && $db->exec("GRANT ALL ON {$table}_id_seq TO PUBLIC");
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        $readers = [['get', 'lastInsertId'], $isPostgres ? 'SELECT lastval()' : 'SELECT LAST_INSERT_ID()'];
        foreach ($readers as $at => $read) {
            $id = $a->run(['exec', "INSERT INTO $table (n) VALUES (0)"], $read, 'SELECT 1')[0];
            Check::same($at + 1, (int) $id, "the inserter's id");
            [$seen, $in] = $b->run(['attempt', $read], $db->sessionId());
            Check::same([$isPostgres ? 'failed' : '0', $session], [(string) $seen, $in], "the next borrower's");
        }
    }),

    'no warning is left' => function (Sandbox $box) use ($native): void {
        [$a, $b, $session] = Sharer::pair($box, $db = new MariaDb(), Sharer::site($db->account(2)));
        $insert = ['exec', "INSERT INTO {$db->table('v CHAR(9) UNIQUE')} VALUES ('private')"];
        $warn = "SELECT CAST('private' AS INT)";
        $causes = [[$insert, ['attempt', $insert]], [$warn], [['inTask', [$warn, 'SELECT 1']]], [$native, $warn]];
        $ignore = str_replace('INSERT', 'INSERT IGNORE', $insert[1]);
        $causes = [["$warn; SELECT 1"], ...$causes, [['unbuffer'], $warn], [['exec', "$ignore; SELECT 1"]]];
        foreach ($causes as $steps) {
            $a->run(...$steps);
            Check::same([false, $session], $b->run('SHOW WARNINGS', $db->sessionId()), json_encode($steps));
        }
    },

    ...Database::each('the init SQL follows each reset', function (Sandbox $box, Database $db): void {
        $log = $db->table('n INT');
        $site = Sharer::site($db->account(1), ['INIT_SQL' => ["INSERT INTO $log VALUES (1)", $db->label('ours')]]);
        [$a, $b, $session] = Sharer::pair($box, $db, $site);
        foreach ([$b, $a, $b] as $turn => $next) {
            $answers = $next->run($db->sessionId(), $db->readLabel(), ['exec', $db->label('mine')]);
            Check::same([$session, 'ours'], $answers, 'session and setting');
            // The login and the pair's three loans come first. Nobody waits for the last reset.
            Check::eventually(5 + $turn, fn (): int => $db->rows($log), 'runs');
        }
    }),
];
