<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$forked = fn (bool $joins): callable => function (Sandbox $box) use ($joins): void {
    [$parent, $gate] = [$box->worker(['maxSize' => 2]), $box->gate()];
    $parent->call('acquire');
    $parent->call('acquire');
    $child = $parent->call('fork', $gate->path, $joins);
    Check::same(false, $box->worker(['maxSize' => 2])->call('tryAcquire'), 'a try while the parent lives');
    $parent->process->kill();
    $box->checkCapacity(2);
    Check::that(Process::isAlive($child), 'the child has died');
    $gate->open();
    Check::eventually(false, fn () => Process::isAlive($child), 'the child lives');
};

return [
    ...Database::each("a killed worker's permit comes back", function (Sandbox $box, Database $db): string {
        // The server may count the dead session for a moment longer.
        $pool = ['maxSize' => 1, 'account' => $db->account(10)];
        $waiter = $box->worker($pool);
        $times = [];
        for ($trial = 0; $trial < 14; $trial++) {
            $holder = $box->worker($pool);
            $holder->call('acquire');
            if ($trial % 2 === 0) {
                $waiter->send('acquire');
                $holder->await('waiting', 1);
            }
            $killedAt = Clock::ms();
            $holder->process->kill();
            $lease = $trial % 2 === 0 ? $waiter->receive() : $waiter->call('acquire');
            $times[$trial % 2][] = $lease['leasedAt'] - $killedAt;
            $waiter->call('discard');
        }
        return Check::within(250, $times[0], 'a waiter is connected') . '; '
            . Check::within(250, $times[1], 'a newcomer');
    }),

    ...Database::each("a killed worker's query outlives its permit", function (Sandbox $box, Database $db): void {
        $account = $db->account(2);
        $pool = ['maxSize' => 1, 'account' => $account];
        [$holder, $next] = [$box->worker($pool), $box->worker($pool)];
        $holder->call('acquire');
        $session = $holder->call('query', $db->sessionId());
        // A server shows a statement as running for a moment after its reply.
        Check::eventually(0, fn () => $db->sessions($account, busy: true), 'statements');
        $holder->send('query', $db->sleep(60));
        Check::eventually(1, fn () => $db->sessions($account, busy: true), 'statements');
        $holder->process->kill();
        $next->call('acquire');
        Check::same(2, $db->sessions($account), 'sessions');
        $db->end((int) $session);
    }),

    'a killed waiter leaves the queue' => function (Sandbox $box): void {
        [$holder, $first, $second] = array_map(fn () => $box->worker(['maxSize' => 1]), range(1, 3));
        $holder->call('acquire');
        foreach ([1 => $first, 2 => $second] as $count => $waiter) {
            $waiter->send('acquire');
            $holder->await('waiting', $count);
        }
        $first->process->kill();
        $holder->call('release');
        $second->receive();
        $holder->await('waiting', 0);
    },

    'a stopped holder keeps its permit' => function (Sandbox $box): void {
        [$holder, $waiter] = [$box->worker(['maxSize' => 1]), $box->worker(['maxSize' => 1])];
        $holder->call('acquire');
        $holder->process->stop();
        Check::contains('OperationTimeoutException', $waiter->refusal('acquire', 600));
        $holder->process->signal(SIGCONT);
        $holder->call('discard');
        $waiter->call('acquire');
    },

    'a stopped waiter does not block the queue' => function (Sandbox $box): void {
        [$holder, $stopped, $behind] = array_map(fn () => $box->worker(['maxSize' => 2]), range(1, 3));
        $holder->call('acquire');
        $holder->call('acquire');
        foreach ([1 => $stopped, 2 => $behind] as $count => $waiter) {
            $waiter->send('acquire');
            $holder->await('waiting', $count);
        }
        $stopped->process->stop();
        $holder->call('release');
        $holder->call('release');
        $behind->receive();
        $behind->call('discard');
        $holder->call('acquire');
        $stopped->process->signal(SIGCONT);
        $stopped->receive();
        Check::same(false, $behind->call('tryAcquire'), 'a try beyond the limit');
    },

    'a stopped waiter does not block the only permit' => function (Sandbox $box): void {
        [$holder, $stopped, $behind] = array_map(fn () => $box->worker(['maxSize' => 1]), range(1, 3));
        $holder->call('acquire');
        $stopped->send('acquire');
        $holder->await('waiting', 1);
        $behind->send('acquire', 3000);
        $holder->await('waiting', 2);
        $stopped->process->stop();
        $holder->call('release');
        $behind->receive();
        $stopped->process->signal(SIGCONT);
        $behind->call('discard');
        $stopped->receive();
    },

    "a fork child does not keep its parent's permits" => $forked(false),
    "a fork child that has joined does not keep its parent's permits" => $forked(true),
];
