<?php

declare(strict_types=1);

namespace Lanepool\Tests;

return [
    'C and PHP share a limit and a queue' => function (Sandbox $box): void {
        [$c, $php] = [$box->workerInC(2), $box->worker(['maxSize' => 5])];
        Check::same($c->call('stats')['id'], $php->call('stats')['id'], 'the id');
        $c->call('acquire');
        $php->call('acquire');
        Check::same([false, false], [$c->call('tryAcquire'), $php->call('tryAcquire')], 'tries');

        $php->send('acquire');
        $c->await('waiting', 1);
        $c->call('release');
        $php->receive();

        $c->send('acquire');
        $php->await('waiting', 1);
        $php->call('release');
        $c->receive();
        Check::same(4, $c->call('stats')['acquired'], 'acquired');
    },

    'a request gets the permit of C, idle or killed' => function (Sandbox $box): void {
        [$c, $fpm, $job] = [$box->workerInC(1), $box->fpm(1), ['pool' => ['maxSize' => 1]]];
        $c->call('acquire');
        $c->call('release');
        $fpm->send($job)->result();

        $c->call('acquire');
        $request = $fpm->send($job);
        $c->await('waiting', 1);
        $c->process->kill();
        $request->result();
    },

    ...Database::each('C gets the permit of a PHP sleeper', function (Sandbox $box, Database $db): void {
        $account = $db->account(1);
        $box->worker(['maxSize' => 1, 'account' => $account])->call('work');
        $box->workerInC(1)->call('acquire');
        Check::eventually(0, fn () => $db->sessions($account), 'sessions');
    }),
];
