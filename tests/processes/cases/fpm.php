<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$endings = [];
foreach (Ending::cases() as $ending) {
    $name = "a request ends with $ending->value";
    $endings += Database::each($name, function (Sandbox $box, Database $db) use ($ending): void {
        $job = ['pool' => ['maxSize' => 1, 'account' => $db->account(1)], 'ending' => $ending];
        Check::same([], (new Load($box->fpm(3), 3, $job))->run(30)->finish()->errors(), 'errors');
        $box->checkCapacity(1);
    });
}

return [
    ...$endings,

    ...Database::each('reloads under load', function (Sandbox $box, Database $db): void {
        $fpm = $box->fpm(8);
        $pool = ['maxSize' => 3, 'account' => $db->account(3), 'query' => $db->sleep(0.005)];
        $load = (new Load($fpm, 8, ['pool' => $pool]))->run(30);
        foreach ([2, 3] as $starts) {
            $fpm->reload();
            $load->until(fn (): bool => $fpm->starts() === $starts, 'it has reloaded')->run(30);
        }
        Check::same([], $load->finish()->errors(), 'errors');
        Check::that(count($load->served()) > 16, 'the workers were not replaced');
        $box->checkCapacity(3);
    }),

    ...Database::each('pm.max_requests', function (Sandbox $box, Database $db): void {
        $fpm = $box->fpm(8, ['pm.max_requests' => 3]);
        $load = new Load($fpm, 8, ['pool' => ['maxSize' => 3, 'account' => $db->account(3)]]);
        Check::same([], $load->run(120)->finish()->errors(), 'errors');
        Check::same(3, max($load->served()), 'the most requests of a worker');
        $box->checkCapacity(3);
        $bells = count(glob("$box->folder/*.bell"));
        Check::that($bells <= 10, "$bells sockets are left in the folder");
    }),

    ...Database::each('request_terminate_timeout', function (Sandbox $box, Database $db): void {
        $fpm = $box->fpm(1, ['request_terminate_timeout' => 1]);
        $pool = ['maxSize' => 1, 'account' => $db->account(2)];
        $waiter = $box->worker($pool);
        $stuck = $fpm->send(['pool' => $pool, 'holdUntil' => $box->gate()->path]);
        $waiter->await('inUse', 1);
        $waiter->call('acquire');
        Check::same(Request::DROPPED, $stuck->outcome(), 'the request that held the permit');

        Check::same(Request::DROPPED, $fpm->send(['pool' => $pool])->outcome(), 'the request that waited for it');
        Check::same(2, substr_count($fpm->log(), 'execution timed out'), 'timeouts in the log');
        $waiter->call('discard');
        $box->checkCapacity(1);
    }),

    'the smallest maxSize in use is the limit' => function (Sandbox $box): void {
        [$fpm, $observer, $census] = [$box->fpm(8), $box->observer(), $box->census()];
        $pool = ['census' => $census->path];
        $hold = fn (int $maxSize, Gate $gate, int $count): array => array_map(
            fn () => $fpm->send(['pool' => $pool + ['maxSize' => $maxSize], 'holdUntil' => $gate->path]),
            range(1, $count),
        );
        $end = function (Gate $gate, array $requests): void {
            $gate->open();
            array_map(fn (Request $it) => $it->result(), $requests);
        };
        $await = fn (int $limit, int $inUse, int $waiting) => Check::eventually(
            ['inUse' => $inUse, 'waiting' => $waiting, 'maxSize' => $limit],
            fn () => array_intersect_key($observer->call('stats'), array_flip(['inUse', 'waiting', 'maxSize'])),
            'statistics',
        );
        [$first, $second, $small, $large] = array_map($box->gate(...), range(1, 4));

        [$early, $late] = [$hold(4, $first, 2), $hold(4, $second, 2)];
        $await(4, 4, 0);
        // A permit that has no resource yet would be given back.
        Check::eventually(4, fn (): int => $census->read()['entries'], 'resources');
        $shrunk = $hold(2, $small, 2);
        $await(2, 4, 2);
        $end($first, $early);
        $await(2, 2, 2);
        $end($second, $late);
        $await(2, 2, 0);

        $grown = $hold(5, $large, 6);
        $await(2, 2, 6);
        $end($small, $shrunk);
        $await(5, 5, 1);
        $end($large, $grown);
    },

    ...Database::each('deploys change maxSize under load', function (Sandbox $box, Database $db): void {
        $load = new Load($box->fpm(8), 8, []);
        $pool = ['account' => $db->account(6), 'query' => $db->sleep(0.05)];
        foreach ([4, 2, 6] as $maxSize) {
            $load->job = ['pool' => $pool + ['maxSize' => $maxSize]];
            // The requests of the last deploy are the first to be served.
            $load->run(16);
            $census = $box->census();
            $load->job['pool']['census'] = $census->path;
            $load->run(16)->until(fn (): bool => $census->read()['peak'] >= $maxSize, "$maxSize leases are out");
            Check::same($maxSize, $census->read()['peak'], 'the most leases at once');
        }
        Check::same([], $load->finish()->errors(), 'errors');
    }),

    'counters outlive requests, a reload and a restart' => function (Sandbox $box): void {
        $requests = 0;
        $serve = function (Fpm $fpm) use ($box, &$requests): void {
            $load = (new Load($fpm, 4, ['pool' => ['maxSize' => 2]]))->run(20)->finish();
            $requests += count($load->ended);
            // It leaves again, so that it is not what keeps them.
            $reader = $box->workerInC(2);
            $stats = $reader->call('stats');
            $reader->quit();
            Check::same([$requests, $requests], [$stats['acquired'], $stats['created']], 'acquired and created');
            Check::same($stats['id'], $load->ended[0]->result()['id'], 'the id');
        };
        $serve($fpm = $box->fpm(4));
        $fpm->reload();
        $fpm->awaitStart(2);
        $serve($fpm);
        $fpm->stop();
        $serve($box->fpm(4));
    },
];
