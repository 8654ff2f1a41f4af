<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// Each account allows one connection, so the server must have let go of the old one first.

$handOver = fn (bool $tls): callable => function (Sandbox $box, Database $db) use ($tls): string {
    $account = $db->account(1, $tls);
    $pool = ['maxSize' => 1, 'account' => $account, 'query' => $db->sessionId()];
    $workers = [$box->worker($pool), $box->worker($pool)];
    $aborted = $db->aborted();
    $sessions = [$workers[0]->call('work')];
    $times = [];
    // They take turns to sleep on the connection, and so each also wakes to a revoked one.
    for ($turn = 1; $turn <= 14; $turn++) {
        $age = $turn <= 7 ? 'new' : 'old';
        if ($age === 'old') {
            usleep(50_000);
        }
        $waiter = $workers[$turn % 2];
        $lease = $waiter->call('acquire');
        $times[$age][] = $lease['permitAt'] - $lease['askedAt'];
        $sessions[] = $waiter->call('query', $db->sessionId());
        $waiter->call('release');
        $stats = $waiter->call('stats');
        Check::same($stats['made'] - 1, $stats['destroyed'], 'calls of $destroy');
        Check::same([0, 1], [$stats['inUse'], $stats['idle']], 'in use and idle');
    }
    Check::same($sessions, array_unique($sessions), 'sessions');
    Check::same(14, $box->workerInC(1)->call('stats')['revoked'], 'revoked');
    array_map(fn (Worker $it) => $it->quit(), $workers);
    Check::eventually(0, fn () => $db->sessions($account), 'sessions');
    $aborted = $db->aborted() - $aborted;
    Check::that($tls || $aborted === 0, "the server saw $aborted clients abort");
    return Check::within(100, $times['new'], 'a new connection') . '; '
        . Check::within(100, $times['old'], 'an old one') . "; $aborted aborted";
};

return [
    ...Database::each('a sleeper gives way', $handOver(false)),
    ...Database::each('a sleeper gives way over TLS', $handOver(true)),

    ...Database::each('the server counts a client that aborts', function (Sandbox $box, Database $db): void {
        $aborted = $db->aborted();
        $worker = $box->worker(['maxSize' => 1, 'account' => $db->account(1)]);
        $worker->call('work');
        $worker->process->kill();
        Check::eventually(true, fn () => $db->aborted() > $aborted, 'it was counted');
    }),

    ...Database::each('a sleeping request gives way', function (Sandbox $box, Database $db): void {
        $pool = ['maxSize' => 1, 'account' => $db->account(1)];
        [$fpm, $gate] = [$box->fpm(2), $box->gate()];
        $sleeper = $fpm->send(['pool' => $pool, 'idleUntil' => $gate->path]);
        $box->observer()->await('idle', 1);
        $fpm->send(['pool' => $pool])->result();
        $gate->open();
        $record = $sleeper->result();
        Check::same([2, 1], [$record['made'], $record['destroyed']], 'made and destroyed');
    }),

    ...Database::each('the idle timeout revokes', function (Sandbox $box, Database $db): void {
        $account = $db->account(1);
        $worker = $box->worker(['maxSize' => 1, 'account' => $account, 'idleTimeoutMs' => 200]);
        [$observer, $aborted] = [$box->observer(), $db->aborted()];
        $leasedAt = $worker->call('acquire')['leasedAt'];
        Check::same(1, $db->sessions($account), 'sessions');
        $worker->call('release');
        Check::eventually(0, fn () => $db->sessions($account), 'sessions');
        Check::that(Clock::ms() - $leasedAt >= 200, 'it was revoked early');
        $observer->await('idle', 0);
        $observer->await('inUse', 0);
        Check::same($aborted, $db->aborted(), 'aborted clients');
        $worker->call('maintain');
        Check::same(1, $worker->call('stats')['destroyed'], 'calls of $destroy');
        $worker->call('work');
    }),

    ...Database::each('invalidate() reaches a sleeper', function (Sandbox $box, Database $db): void {
        $account = $db->account(1);
        $sleeper = $box->worker(['maxSize' => 1, 'account' => $account]);
        $sleeper->call('work');
        $box->observer()->call('invalidate');
        Check::eventually(0, fn () => $db->sessions($account), 'sessions');
        $sleeper->call('work');
    }),

    ...Database::each('a lease is never revoked', function (Sandbox $box, Database $db): void {
        $pool = ['maxSize' => 1, 'account' => $db->account(2)];
        $holder = $box->worker($pool);
        $holder->call('acquire');
        $session = $holder->call('query', $db->sessionId());
        Check::contains('OperationTimeoutException', $box->worker($pool)->refusal('acquire', 300));
        Check::same($session, $holder->call('query', $db->sessionId()), 'the session');
    }),

    'a resource without a socket waits for its worker' => function (Sandbox $box): void {
        [$sleeper, $waiter] = [$box->worker(['maxSize' => 1]), $box->worker(['maxSize' => 1])];
        $sleeper->call('work');
        Check::contains('idle elsewhere: 1', $waiter->refusal('acquire', 200));
        $waiter->send('acquire');
        $box->observer()->await('waiting', 1);
        Check::eventually(1, function () use ($sleeper): int {
            $sleeper->call('maintain');
            return $sleeper->call('stats')['destroyed'];
        }, 'calls of $destroy');
        $waiter->receive();
    },
];
