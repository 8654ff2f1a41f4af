<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// A goodbye or a rollback from the last holder would end the new holder's transaction.

$endings = [
    'is freed' => fn (Sharer $it) => $it->run(['forget']),
    'closes its pool' => fn (Sharer $it) => $it->run(['closePool']),
    'ends' => fn (Sharer $it) => $it->worker->quit(),
    'has a fatal error' => function (Sharer $it): void {
        $it->worker->send('run', ['crash']);
        $it->worker->process->awaitExit();
    },
    'forks' => fn (Sharer $it) => Check::same([[0, 'done']], $it->run(['inChild', [['forget']]]), 'the child'),
    'forks a child that asks' => fn (Sharer $it)
        => Check::same([[0, 'failed']], $it->run(['inChild', ['SELECT 1']]), 'the child'),
];
$undisturbed = function (Database $db, Sharer $holder, int $session, callable $event): void {
    $table = $db->table('n INT');
    $holder->hold(['call', 'beginTransaction'], ['exec', "INSERT INTO $table VALUES (1)"]);
    $last = $db->lastStatement($session);
    $event();
    Check::same($last, $db->lastStatement($session), "the session's last statement");
    Check::same([$session], $holder->run(['nonce'], $db->sessionId(), ['call', 'commit']), 'the session');
    Check::same(1, $db->rows($table), 'rows');
};

$tests = [];
foreach ($endings as $name => $ending) {
    $tests += Database::each("the sender $name", function (Sandbox $box, Database $db) use ($ending, $undisturbed) {
        // The sender learns that its socket has gone only in its next call.
        foreach ([false, true] as $hasNoticed) {
            [$a, $b, $session] = Sharer::pair($box, $db, $site = Sharer::site($db->account(2)));
            $a->open(Sharer::site($site['account'], ['TIMEOUT' => 20]));
            $undisturbed($db, $b, $session, function () use ($a, $hasNoticed, $ending): void {
                $hasNoticed && Check::same(['failed'], $a->run(['attempt', 'SELECT 1']), 'a query meanwhile');
                $ending($a);
            });
            array_map(fn (Sharer $it) => $it->worker->process->kill(), [$a, $b]);
        }
    });
}

return [
    ...$tests,

    ...Database::each('an FPM sender ends', function (Sandbox $box, Database $db) use ($undisturbed): void {
        [$fpm, $site] = [$box->fpm(1), Sharer::site($db->account(2))];
        ($holder = new Sharer($box, $db, $site))->session();
        [$session] = $fpm->send(['site' => $site, 'steps' => [$db->sessionId()]])->result()['answers'];
        $undisturbed($db, $holder, $session, function () use ($fpm): void {
            $fpm->reload();
            $fpm->awaitStart(2);
        });
    }),

    ...Database::each('a child from before the move ends', function (Sandbox $box, Database $db) use ($undisturbed) {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        $child = $a->worker->call('fork', ($gate = $box->gate())->path, false);
        $undisturbed($db, $b, $session, function () use ($gate, $child): void {
            $gate->open();
            Check::eventually(false, fn (): bool => Process::isAlive($child), 'the child lives');
        });
    }),

    ...Database::each("a sender's child takes a turn", function (Sandbox $box, Database $db): void {
        [$a, $b] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        $b->run(['get', 'getPoolStats']);
        Check::same([[0, 'done', 7]], $b->run(['inChild', [['nonce'], 'SELECT 7']]), 'the child');
        Check::same($a->run(['nonce'], $db->sessionId()), $b->run(['nonce'], $db->sessionId()), 'the session');
    }),
];
