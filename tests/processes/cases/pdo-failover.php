<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// After a failover the old primary may stay up, read-only.

// This makes the server read-only, and waits until the session of `$holder` knows it.
$demote = function (Database $db, Sharer $holder): void {
    $holder->hold('SELECT 1');
    if ($db instanceof MariaDb) {
        $db->exec('SET GLOBAL read_only = ON');
        return;
    }
    $db->exec('ALTER SYSTEM SET default_transaction_read_only = on');
    $db->exec('SELECT pg_reload_conf()');
    Check::eventually(['on'], fn (): array => $holder->hold('SHOW default_transaction_read_only'), 'the setting');
};
$restore = function (Database $db): void {
    if ($db instanceof MariaDb) {
        $db->exec('SET GLOBAL read_only = OFF');
        return;
    }
    $db->exec('SET default_transaction_read_only = off');
    $db->exec('ALTER SYSTEM RESET default_transaction_read_only');
    $db->exec('SELECT pg_reload_conf()');
    Check::eventually(true, fn (): bool => (new Postgres())->isWritable(), 'the server is writable');
};

$retires = function (Sandbox $box, Database $db) use ($demote, $restore): void {
    $site = Sharer::site($db->account(6), ['MAX' => 2, 'SHARE' => false]);
    $write = ['errorOf', ['exec', "INSERT INTO {$db->table('n INT')} VALUES (1)"]];
    [$writer, $other] = [new Sharer($box, $db, $site), new Sharer($box, $db, $site)];
    $before = [$writer->session(), $other->session()];

    $readOnly = ['exec', 'START TRANSACTION READ ONLY'];
    Check::same('25006', $writer->run($readOnly, $write)[0][0], 'the SQLSTATE');
    Check::same($before, [$writer->session(), $other->session()], 'the sessions after a read-only transaction');

    try {
        $demote($db, $writer);
        $start = Clock::ms();
        Check::contains('read-only', $writer->run($write)[0][2]);
        Check::same([], array_intersect($before, [$writer->session(), $other->session()]), 'sessions that live on');
        for ($errors = 0; $errors < 50; $errors++) {
            $writer->run($write);
        }
        $allowed = 4 + (int) ((Clock::ms() - $start) / 1000);
        Check::that(($created = $writer->stats()['created']) <= $allowed, "$created connects for $errors errors");
    } finally {
        $restore($db);
    }
};

return [
    ...Database::each("a read-only error retires every worker's connections, once a second", $retires),

    'a kept connection must satisfy target_session_attrs' => function (Sandbox $box) use ($demote, $restore): void {
        $account = (array) ($db = new Postgres())->account(2);
        $account['dsn'] .= ';target_session_attrs=read-write';
        $worker = new Sharer($box, $db, Sharer::site($account, ['SHARE' => false]));
        Check::same($worker->session(), $worker->session(), 'the session on a writable server');
        try {
            $demote($db, $worker);
            $worker->run();
            Check::contains('session is read-only', $worker->worker->refusal('run', 'SELECT 1'));
        } finally {
            $restore($db);
        }
    },
];
