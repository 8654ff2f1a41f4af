<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$start = function (Sandbox $box, array $site): Worker {
    $worker = $box->worker();
    $worker->send('openSite', $site);
    $worker->send('run', ...array_fill(0, 4, ['nonce']));
    $worker->send('sendNonces');
    return $worker;
};

/** Ends the load, and has as many workers as the budget allows hold a session each. */
$finish = function (Database $db, array $workers, array $site): array {
    array_map(fn (Worker $it) => $it->send('run', ['nonce']), $workers);
    array_map(fn (Worker $it) => [$it->receive(), $it->receive()], $workers);
    $hold = fn (Worker $it): int => $it->call('hold', ['nonce'], $db->sessionId())[0];
    $budget = $site['pool']['MAX'];
    Check::same($budget, count(array_unique(array_map($hold, array_slice($workers, 0, $budget)))), 'sessions held');
    $workers[$budget]->call('openSite', Sharer::site($site['account'], ['MAX' => $budget, 'TIMEOUT' => 100]));
    Check::contains('HYT00', $workers[$budget]->refusal('run', 'SELECT 1'));
    Check::eventually($budget, fn (): int => $db->sessions(new Account(...$site['account'])), 'sessions');
    return $workers[0]->call('run', ['get', 'getPoolStats'])[0];
};

return [
    ...Database::each('500 SIGKILLs', function (Sandbox $box, Database $db) use ($start, $finish): string {
        // The server may take a moment to notice that a client has died.
        $site = Sharer::site($db->account(20), ['MAX' => 3]);
        $workers = array_map(fn (): Worker => $start($box, $site), range(0, 7));
        $awaitTurn = fn (Worker $it): array => [$it->receive(), $it->receive()];
        // Two are never killed, so a wait that hangs shows as their timeout. A victim has had a few turns, and
        // from then on is a sender and a receiver.
        for ($kills = 0; $kills < 500; $kills++) {
            $awaitTurn($workers[$at = 2 + $kills % 6]);
            usleep(mt_rand(0, 10_000));
            Check::that($workers[$at]->process->isRunning(), 'a worker died by itself');
            $workers[$at]->process->kill();
            $workers[$at] = $start($box, $site);
        }
        array_map($awaitTurn, $workers);
        ['moved' => $moved, 'created' => $created] = $finish($db, $workers, $site);
        Check::that($moved > $kills, "only $moved moves");
        return "$moved moves, $created connects";
    }),

    ...Database::each('100 SIGSTOPs', function (Sandbox $box, Database $db) use ($start, $finish): string {
        $site = Sharer::site($db->account(5), ['MAX' => 3]);
        $workers = array_map(fn (): Worker => $start($box, $site), range(0, 5));
        array_map(fn (Worker $it) => [$it->receive(), $it->receive()], $workers);
        $other = new Sharer($box, $db, $site);
        for ($stops = 0; $stops < 100; $stops++) {
            usleep(mt_rand(0, 5000));
            ($victim = $workers[mt_rand(0, 5)]->process)->stop();
            $other->run(...array_fill(0, 5, ['nonce']));
            $victim->signal(SIGCONT);
        }
        ['moved' => $moved, 'created' => $created] = $finish($db, $workers, $site);
        Check::that($moved > $stops, "only $moved moves");
        return "$moved moves, $created connects";
    }),

    ...Database::each('a stopped waiter is passed over', function (Sandbox $box, Database $db): void {
        [$a, $b] = Sharer::pair($box, $db, $site = Sharer::site($db->account(2)));
        ($c = new Sharer($box, $db, $site))->session();
        $a->hold(['call', 'beginTransaction']);
        $b->worker->send('run', ['nonce'], 'SELECT 7');
        $a->await('waiting', 1);
        $b->worker->process->stop();
        // For so long it still counts as awake.
        usleep(300_000);
        $c->worker->send('run', ['nonce'], 'SELECT 8');
        $a->await('waiting', 2);
        $a->run(['call', 'commit']);
        Check::same([8], $c->worker->receive(), 'the next waiter');
        $b->worker->process->signal(SIGCONT);
        Check::same([7], $b->worker->receive(), 'the stopped one');
    }),

    ...Database::each('a receiver is killed before it reads', function (Sandbox $box, Database $db): void {
        [$a, $b] = Sharer::pair($box, $db, Sharer::site($account = $db->account(2)));
        $a->hold(['call', 'beginTransaction']);
        $b->worker->send('run', ['nonce']);
        $a->await('waiting', 1);
        $b->worker->process->stop();
        $a->run(['call', 'commit']);
        $b->worker->process->kill();
        $a->run(['nonce']);
        Check::eventually(1, fn (): int => $db->sessions($account), 'sessions');
    }),
];
