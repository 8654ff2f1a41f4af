<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// A record with a sequence number that has been used fails its check in the proxy. The proxy reads on
// after a goodbye, and after the server has gone. Each server gets 1,000 kills, by its two drivers.

$storm = function (Sandbox $box, Database $db, Login $login): string {
    [$budget, $size, $kills] = [3, 8, 500];
    $proxy = new TlsProxy($box, $login);
    $pool = new AutoPool($box, $login = $proxy->login, $budget);
    $ledger = new Ledger(tempnam($box->home, ''));
    chown($ledger->path, $box->user);
    $sql = ['session' => $db->sessionId(), 'mark' => $db->label('%s'), 'readMark' => $db->readLabel()];
    $supervisor = $pool->worker();
    $supervisor->call('gather', compact('login', 'sql', 'size') + ['ledger' => $ledger->path, 'seed' => mt_rand()]);

    // A new fork comes before each kill, so a slow machine gets the same load.
    $forks = fn (): int => $ledger->count(Ledger::FORKED_IN_LOAN, Ledger::FORKED_AFTER_LOAN);
    for ($killed = 0; $killed < $kills; $killed++) {
        Check::eventually(true, fn (): bool => $forks() > $killed || $box->errors() !== '', 'the crowd works');
        Check::same('', $box->errors(), "the workers' error log");
        usleep(mt_rand(0, 2000));
        $supervisor->call('replace', mt_rand(0, $size - 1));
    }
    $supervisor->call('rest');

    $holders = array_map(fn (): Worker => $pool->worker(), range(1, $budget));
    foreach ($holders as $holder) {
        $holder->call('open', $login);
        Check::same('', $holder->call('ask', $db->readLabel()), 'the mark');
    }
    $pool->checkFull();
    Check::eventually($budget, fn (): int => $db->sessions($login->account()), "the server's sessions");
    array_map(fn (Worker $it) => $it->quit(), [$supervisor, ...$holders]);
    $proxy->checkRecords();

    $audit = $ledger->audit();
    $inLoan = $ledger->count(Ledger::FORKED_IN_LOAN);
    $figures = "$kills kills ($audit[killedHolders] of holders), {$forks()} forks ($inLoan in a loan), "
        . "{$ledger->count(Ledger::TAKEN)} loans, $audit[moves] moves, $audit[sessions] sessions";
    Check::same([0, $budget], [$audit['shared'], $audit['peak']], 'loans that overlap, and most sessions at once');
    $isThorough = min($audit['killedHolders'], $inLoan, $forks() - $inLoan) >= 10 && $audit['moves'] >= $kills;
    Check::that($isThorough, "too little has happened: $figures");
    return $figures;
};

$repeats = function (Sandbox $box, Database $db, Login $login): void {
    $proxy = new TlsProxy($box, $login);
    $worker = (new AutoPool($box, $proxy->login))->worker();
    $worker->call('open', $proxy->login);
    $proxy->call(TlsProxy::REPEAT_INPUT);
    $worker->refusal('ask', 'SELECT 1');
    Check::same(['decryption failed or bad record mac'], $proxy->events('failure'), "the proxy's failures");
};

return [
    ...Login::each('500 kills amid forks share no session, repeat no nonce and lose no permit', $storm),
    ...Login::each('the proxy notices a sequence number that is used twice', $repeats, ['pdo_pgsql', 'pdo_mysql']),

    'the ledger notices a session with two users, and one too many' => function (Sandbox $box): void {
        $ledger = new Ledger(tempnam($box->home, ''));
        foreach ([[7, 1], [8, 2], [7, 3]] as [$session, $pid]) {
            $ledger->note(Ledger::TAKEN, $session, $pid);
        }
        ['shared' => $shared, 'peak' => $peak] = $ledger->audit();
        Check::same([1, 2], [$shared, $peak], 'loans that overlap, and most sessions at once');
    },
];
