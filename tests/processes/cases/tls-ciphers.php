<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$moves = fn (string $cipher) => function (Sandbox $box, Database $db, Login $login) use ($cipher): void {
    $proxy = new TlsProxy($box, $login, $cipher);
    $pool = new AutoPool($box, $login = $proxy->login);
    $workers = [$pool->worker(), $pool->worker(), $pool->worker()];
    [$session] = $workers[0]->call('visit', $login, $db->sessionId());
    for ($turn = 1; $turn <= 9; $turn++) {
        // Up to five records each way.
        $text = bin2hex(random_bytes(4000 * $turn));
        $answers = $workers[$turn % 3]->call('visit', $login, $db->sessionId(), "SELECT '$text'");
        Check::same([$session, md5($text)], [$answers[0], md5($answers[1])], "turn $turn");
    }
    Check::same([$cipher], $proxy->events('cipher'), 'the handshakes');
    ['created' => $created, 'moved' => $moved, 'unmoved' => $unmoved] = $pool->stats();
    Check::same([1, 9, []], [$created, $moved, $unmoved], 'created, moved and unmoved');
    array_map(fn (Worker $it) => $it->quit(), $workers);
    $proxy->checkRecords();
};

$staysDirect = function (Sandbox $box, Database $db, Login $login): void {
    $reason = 'the TLS cipher is neither AES-GCM nor ChaCha20-Poly1305';
    $proxy = new TlsProxy($box, $login, 'ECDHE-RSA-AES128-SHA256');
    $pool = new AutoPool($box, $login = $proxy->login);
    $logs = ["$box->home/first.log", "$box->home/second.log"];
    [$first, $second] = $workers = array_map(fn (string $it): Worker => $pool->worker(['error_log' => $it]), $logs);

    $first->call('open', $login);
    $sessions = [$first->call('ask', $db->sessionId())];
    $pool->checkFull();
    $second->send('visit', $login, $db->sessionId());
    Check::eventually(1, fn (): int => $pool->stats()['waiting'], 'waiters');
    Check::same([$proxy->cipher], $proxy->events('cipher'), 'the handshakes');
    $first->call('close');
    [$sessions[]] = $second->receive();
    foreach ([$second, $first] as $worker) {
        [$sessions[]] = $worker->call('visit', $login, $db->sessionId());
    }
    Check::same(4, count(array_unique($sessions)), 'different sessions');
    Check::eventually(0, fn (): int => $db->sessions($login->account()), 'sessions between loans');

    ['moved' => $moved, 'unmoved' => $unmoved] = $pool->stats();
    Check::same([0, ['encrypted' => 4]], [$moved, $unmoved], 'moved and unmoved');
    foreach ($workers as $at => $worker) {
        Check::same(1, count($lines = file($logs[$at])), 'lines in the log');
        Check::contains("cannot be shared, because $reason", $lines[0]);
        Check::contains("could not be shared => $reason", base64_decode($worker->call('reports')['phpinfo']));
    }
    $proxy->checkRecords();
};

$ciphers = [
    'TLS 1.3' => ['TLS_AES_128_GCM_SHA256', 'TLS_AES_256_GCM_SHA384', 'TLS_CHACHA20_POLY1305_SHA256'],
    'TLS 1.2' => ['ECDHE-RSA-AES128-GCM-SHA256', 'ECDHE-RSA-AES256-GCM-SHA384', 'ECDHE-RSA-CHACHA20-POLY1305'],
];
$tests = [];
foreach ($ciphers as $version => $names) {
    foreach ($names as $cipher) {
        $tests += Login::each("$version with $cipher moves to workers that never connected", $moves($cipher));
    }
}
return $tests + Login::each('a CBC cipher is capped, is not shared, and says why', $staysDirect);
