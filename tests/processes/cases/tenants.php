<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// Workers that use more logins than they keep pools for, and several logins under one name.

// Its descriptors, and its memory in kB.
$usage = function (Worker $worker): array {
    $folder = "/proc/{$worker->process->pid}";
    preg_match('/RssAnon:\s*(\d+)/', file_get_contents("$folder/status"), $resident);
    return [count(scandir("$folder/fd")), (int) $resident[1]];
};

$tests = [];
// Each name needs a file, and so takes longer.
foreach (['DSN' => 5000, 'password' => 5000, 'name' => 600] as $varies => $count) {
    $test = function (Sandbox $box) use ($varies, $count, $usage): string {
        $jobs = ['account' => (array) (new Postgres())->account(2), 'varies' => $varies, 'queries' => false];
        $worker = $box->worker(null, ['prlimit', '--nofile=1024']);
        $worker->call('jobs', $jobs, range(1, 200));
        $before = $usage($worker);
        array_map(fn (array $some) => $worker->call('jobs', $jobs, $some), array_chunk(range(201, $count), 200));
        $after = $usage($worker);
        $figures = vsprintf('%d descriptors and %d kB after 200 jobs; %d and %d at the end', [...$before, ...$after]);
        Check::that($after[0] < $before[0] + 100 && $after[1] < $before[1] + 1024, $figures);
        return $figures;
    };
    $tests["$count jobs, each with a new $varies"] = $test;
}

foreach (['Lanepool\PDO' => 64, 'auto_pool' => null] as $api => $max) {
    $tests["$api keeps the 32 pools that were used last"] = function (Sandbox $box) use ($max): void {
        $jobs = ['account' => (array) ($account = ($db = new Postgres())->account(64)), 'max' => $max];
        $worker = $box->worker(ini: ['lanepool.auto_pool' => $max ? 0 : 64]);
        $first = $worker->call('jobs', $jobs, range(0, 31));
        Check::same($first[0], $worker->call('jobs', $jobs, [0, 32])[0], 'the session of the first job');
        Check::eventually(32, fn (): int => $db->sessions($account), 'sessions');
        $again = $worker->call('jobs', $jobs, [0, ...range(2, 31), 1]);
        Check::same([1 => $first[1]], array_diff($first, $again), 'the sessions that were closed');
    };

    $tests["$api sends a worker the idle connection of its login"] = function (Sandbox $box) use ($max): void {
        $jobs = ['account' => (array) (new Postgres())->account(4), 'max' => $max ? 4 : null];
        $workers = array_map(fn (): Worker => $box->worker(ini: ['lanepool.auto_pool' => $max ? 0 : 4]), range(0, 2));
        $sessions = $workers[0]->call('jobs', $jobs, range(0, 3));
        for ($turn = 0; $turn < 60; $turn++) {
            $job = mt_rand(0, 3);
            Check::same([$sessions[$job]], $workers[mt_rand(0, 2)]->call('jobs', $jobs, [$job]), "turn $turn");
        }
    };
}

return [
    ...$tests,

    'the two kinds of pool count towards one bound' => function (Sandbox $box): void {
        $jobs = ['account' => (array) ($account = ($db = new Postgres())->account(64)), 'max' => 64];
        $worker = $box->worker(ini: ['lanepool.auto_pool' => 64]);
        $worker->call('jobs', $jobs, range(1, 20));
        $worker->call('jobs', ['max' => null] + $jobs, range(1, 20));
        Check::eventually(32, fn (): int => $db->sessions($account), 'sessions');
    },

    'an FPM worker keeps 32 pools between requests' => function (Sandbox $box): void {
        $account = ($db = new Postgres())->account(64);
        $fpm = $box->fpm(1);
        for ($tenant = 0; $tenant < 40; $tenant++) {
            $site = Sharer::site(['dsn' => "$account->dsn;application_name=$tenant"] + (array) $account, ['MAX' => 64]);
            $fpm->send(['site' => $site, 'steps' => ['SELECT 1']])->result();
        }
        Check::eventually(32, fn (): int => $db->sessions($account), 'sessions');
    },

    'the idle pools of sleeping workers leave room in a budget' => function (Sandbox $box): void {
        $jobs = ['account' => (array) (new Postgres())->account(2), 'queries' => false];
        // This leaves 46 places, and 8 workers would have 256 idle pools.
        $box->worker()->call('keepObjects', $jobs, 4050);
        $workers = array_map(fn (): Worker => $box->worker(), range(1, 8));
        array_map(fn (Worker $worker) => $worker->call('jobs', $jobs, range(1, 32)), $workers);
        Check::that(is_int($box->worker()->call('jobs', ['queries' => true] + $jobs, [0])[0]), 'a job had no session');
    },
];
