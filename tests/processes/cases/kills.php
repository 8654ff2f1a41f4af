<?php

declare(strict_types=1);

namespace Lanepool\Tests;

return [
    '1,000 SIGKILLs of CLI workers' => function (Sandbox $box): string {
        $census = $box->census();
        $pool = ['maxSize' => 3, 'census' => $census->path];
        $start = function () use ($box, $pool): Worker {
            $worker = $box->worker();
            $worker->send('open', $pool);
            $worker->send('churn', mt_rand());
            return $worker;
        };
        // Two are never killed, so any wait that hangs in the whole run shows as their timeout.
        $workers = array_map($start, range(0, 7));
        for ($kills = 0; $kills < 1000; $kills++) {
            usleep(mt_rand(0, 10_000));
            $at = mt_rand(2, 7);
            // One kill in four may come while the victim is still starting or joining.
            if (mt_rand(0, 3) > 0) {
                $workers[$at]->receive();
            }
            Check::that($workers[$at]->process->isRunning(), 'a worker died by itself');
            $census->kill($workers[$at]->process->pid);
            $workers[$at]->process->kill();
            $workers[$at] = $start();
        }
        array_map(fn (Worker $it) => $it->receive(), $workers);
        // Each ends its churn, gets one more lease, and lives on with an empty pool.
        foreach ($workers as $worker) {
            $worker->send('acquire');
            $worker->send('discard');
            $worker->send('open', $pool);
        }
        $steps = array_map(fn (Worker $it): int => array_map($it->receive(...), range(1, 4))[0], $workers);
        $box->checkCapacity(3);
        ['peak' => $peak, 'entries' => $entries, 'killedHolders' => $holders] = $census->read();
        Check::same(3, $peak, 'the most resources at once');
        Check::that($holders >= 20, "only $holders victims had a resource");
        return "$entries resources, $holders victims had one; the two survivors took $steps[0] and $steps[1] steps";
    },

    ...Database::each('200 SIGKILLs of FPM workers', function (Sandbox $box, Database $db): string {
        [$fpm, $census, $account] = [$box->fpm(8), $box->census(), $db->account(50)];
        $pool = ['maxSize' => 3, 'account' => $account, 'query' => $db->sleep(0.005), 'census' => $census->path];
        $load = (new Load($fpm, 8, ['pool' => $pool, 'presence' => $box->home]))->run(8);
        for ($tries = 0, $killed = []; count($killed) < 200; $tries++) {
            Check::that($tries < 2000, "FPM's workers are not in requests");
            $load->runFor(mt_rand(1, 30));
            $living = array_diff($fpm->workers(), $killed);
            if ($living && Presence::stopInRequest($box->home, $victim = $living[array_rand($living)])) {
                $census->kill($killed[] = $victim);
            }
        }
        $errors = $load->run(50)->finish()->errors();
        Check::same([Request::DROPPED], array_keys($errors), 'errors');
        Check::that($errors[Request::DROPPED] <= 200, 'more requests were dropped than workers killed');
        $box->checkCapacity(3);
        Check::eventually(0, fn () => $db->sessions($account), 'sessions');
        ['peak' => $peak, 'entries' => $entries, 'killedHolders' => $holders] = $census->read();
        Check::that($peak <= 3, "$peak leases at once");
        return "$entries leases, $holders victims were in a query";
    }),
];
