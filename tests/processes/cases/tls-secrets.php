<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$isAsleep = function (Worker $worker): bool {
    $threads = glob("/proc/{$worker->process->pid}/task/*/stat");
    $stats = array_map(fn (string $it): string => (string) @file_get_contents($it), $threads);
    return preg_grep('/\) S /', $stats) === $stats;
};

$leavesNothing = fn (string $cipher) => function (Sandbox $box, Database $db, Login $login) use ($cipher, $isAsleep) {
    $proxy = new TlsProxy($box, $login, $cipher);
    $pool = new AutoPool($box, $login = $proxy->login);
    [$opener, $keeper, $giver, $holder] = array_map(fn (): Worker => $pool->worker(), range(1, 4));
    $places = [];
    $dump = function (string $place, Worker $worker, string $command) use ($box, &$places): void {
        $status = $worker->call($command, $places[$place] = "$box->home/" . count($places) . '.dump');
        Check::that(!$status, "$place has ended with status $status");
    };

    $opener->call('open', $login);
    $dump('a child of the opener', $opener, 'dumpChild');
    $opener->call('close');

    // The keeper's connection is taken while it is idle, and the giver hands its own to a waiter.
    $keeper->call('visit', $login, 'SELECT 1');
    $dump('a child of an idle worker', $keeper, 'dumpChild');
    $giver->call('open', $login);
    if (str_starts_with($cipher, 'TLS_')) {
        $proxy->call(TlsProxy::REQUEST_UPDATE);
    }
    array_map(fn (string $sql) => $giver->call('ask', $sql), ['SELECT 1', 'SELECT 2']);
    $dump('a child of a borrower', $giver, 'dumpChild');
    $holder->send('open', $login);
    Check::eventually(1, fn (): int => $pool->stats()['waiting'], 'waiters');
    $giver->call('close');
    $holder->receive();
    Check::same('3', $holder->call('ask', 'SELECT 3'), 'the answer');

    foreach (['the opener' => $opener, 'the keeper' => $keeper, 'the giver' => $giver] as $place => $sender) {
        // A sender wipes its copy just after it has sent it.
        Check::eventually(true, fn (): bool => $isAsleep($sender), "$place sleeps");
        $dump($place, $sender, 'dump');
    }
    $secrets = new Secrets($proxy);
    $found = array_map(fn (string $path): array => $secrets->foundIn(file_get_contents($path)), $places);

    // An idle connection's state is packed, ready to be sent. So the rest is searched both ways.
    foreach (['lent' => fn () => null, 'idle' => fn () => $holder->call('close')] as $state => $enter) {
        $enter();
        $texts = array_map(base64_decode(...), $holder->call('reports'));
        Check::contains($login->settings['user'], $texts['metrics']);
        $texts += ['statistics' => print_r($pool->stats(), true), 'the log' => $box->errors()];
        foreach ([$box->poolFile(), ...array_filter(glob("$box->folder/*"), is_file(...))] as $path) {
            $texts[basename($path)] = file_get_contents($path);
        }
        foreach ($texts as $place => $text) {
            $found["$place, while $state"] = $secrets->foundIn($text);
        }
    }

    $holder->call('open', $login);
    $dump('the holder', $holder, 'dump');
    $inHolder = $secrets->foundIn(file_get_contents($places['the holder']));
    array_map(unlink(...), $places);
    Check::same([], array_diff($secrets->current, $inHolder), 'secrets that the search misses in the holder');
    Check::same([], array_filter($found), 'secrets');
};

// Each cipher lays its keys out in its own way.
$apis = [
    'TLS_AES_128_GCM_SHA256' => ['pdo_pgsql', 'mysqli'],
    'TLS_AES_256_GCM_SHA384' => ['pdo_pgsql', 'pg_connect', 'pdo_mysql', 'mysqli'],
    'TLS_CHACHA20_POLY1305_SHA256' => ['pg_connect', 'pdo_mysql'],
    'ECDHE-RSA-AES128-GCM-SHA256' => ['pdo_pgsql', 'mysqli'],
    'ECDHE-RSA-CHACHA20-POLY1305' => ['pg_connect', 'pdo_mysql'],
];
$tests = [];
foreach (array_keys($apis) as $cipher) {
    $tests += Login::each("only the holder has the secrets of $cipher", $leavesNothing($cipher), $apis[$cipher]);
}
return $tests;
