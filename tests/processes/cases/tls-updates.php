<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$between = function (Sandbox $box, Database $db, Login $login): void {
    $proxy = new TlsProxy($box, $login);
    $pool = new AutoPool($box, $login = $proxy->login);
    [$last, $next] = [$pool->worker(), $pool->worker()];
    [$session] = $last->call('visit', $login, $db->sessionId());
    $requests = 0;
    $commands = [TlsProxy::UPDATE_KEYS, TlsProxy::REQUEST_UPDATE, TlsProxy::SEND_TICKET];
    foreach (['while idle', 'before a query', 'before the release'] as $moment) {
        foreach ([...array_chunk($commands, 1), $commands] as $batch) {
            $at = fn (string $now) => $now === $moment && array_map($proxy->call(...), $batch);
            $what = implode($batch) . " $moment";
            $last->call('open', $login);
            $at('before a query');
            Check::same($session, $last->call('ask', $db->sessionId()), "the sender's session, $what");
            $at('before the release');
            $last->call('close');
            $at('while idle');
            Check::same([$session], $next->call('visit', $login, $db->sessionId()), "the receiver's session, $what");

            $requests += (int) in_array(TlsProxy::REQUEST_UPDATE, $batch, true);
            Check::eventually($requests, fn (): int => count($proxy->events('received')), "answered requests, $what");
            [$last, $next] = [$next, $last];
        }
    }
    // OpenSSL sends two tickets with the handshake.
    $sent = array_count_values($proxy->events('sent'));
    Check::same(['ticket' => 8, 'update' => 6, 'request' => 6], $sent, 'what the proxy has sent');
    array_map(fn (Worker $it) => $it->quit(), [$last, $next]);
    $proxy->checkRecords();
};

$during = function (Sandbox $box, Database $db, Login $login): string {
    $proxy = new TlsProxy($box, $login);
    $pool = new AutoPool($box, $login = $proxy->login);
    $workers = array_map(fn (): Worker => $pool->worker(), range(1, 4));
    [$session] = $workers[0]->call('visit', $login, $db->sessionId());
    $proxy->call(TlsProxy::CHATTER);
    for ($round = 0; $round < 75; $round++) {
        foreach ($workers as $at => $worker) {
            $worker->send('visit', $login, $db->sessionId(), "SELECT '$round.$at'");
        }
        foreach ($workers as $at => $worker) {
            Check::same([$session, "$round.$at"], $worker->receive(), "round $round");
        }
    }
    [$moved, $answered] = [$pool->stats()['moved'], count($proxy->events('received'))];
    $figures = "$moved moves, " . count($proxy->events('sent')) . " messages from the server, $answered answers";
    Check::that($moved >= 225 && $answered >= 150, "too little has happened: $figures");
    array_map(fn (Worker $it) => $it->quit(), $workers);
    $proxy->checkRecords();
    return $figures;
};

// OpenSSL's key log does not always tell of an update, so the keys that it gave are out of date.
$inLogin = function (Sandbox $box, Database $db, Login $login): void {
    $proxy = new TlsProxy($box, $login);
    $pool = new AutoPool($box, $login = $proxy->login);
    $worker = $pool->worker(['error_log' => $log = "$box->home/worker.log"]);
    $proxy->send(TlsProxy::UPDATE_KEYS);
    foreach (['1', '2'] as $number) {
        Check::same([$number], $worker->call('visit', $login, "SELECT $number"), 'the answer');
    }
    Check::contains("the TLS library did not give the session's keys", file_get_contents($log));
    Check::same(['encrypted' => 1], $pool->stats()['unmoved'], 'unmoved');
    $worker->quit();
    $proxy->checkRecords();
};

return [
    ...Login::each('key updates and late tickets between moves', $between),
    ...Login::each('key updates and late tickets during moves', $during),
    ...Login::each('a key update during the login leaves the link with its driver', $inLogin),
];
