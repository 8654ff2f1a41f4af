<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

// Processes that share a name and a budget, and differ in something else.

$differences = [
    'DSNs' => fn (array $account): array => [Sharer::site(['dsn' => "{$account['dsn']};"] + $account)],
    'users' => fn (array $account, Database $db): array => [Sharer::site($db->account(2))],
    'users from a callback' => fn (array $account, Database $db): array
        => [['callback' => true] + Sharer::site($db->account(2))],
    'options' => fn (array $account): array => [Sharer::site(['options' => [PDO::ATTR_TIMEOUT => 29]] + $account)],
    'init SQL' => fn (array $account, Database $db): array => [Sharer::site($account, ['INIT_SQL' => $db->label('b')])],
];
$apart = function (Sharer $a, Sharer $b, int $arrivals = 0): void {
    $sessions = array_map(fn (Sharer $it): int => $it->session(), [$a, $b, $a, $b, $a]);
    Check::same(5, count(array_unique($sessions)), 'different sessions');
    ['moved' => $moved, 'unmoved' => $unmoved] = $a->stats();
    Check::same([$arrivals, ['mismatch' => 4]], [$moved, $unmoved], 'moved and unmoved');
};

$tests = [];
foreach ($differences as $difference => $other) {
    $test = function (Sandbox $box, Database $db) use ($other, $apart): void {
        $account = (array) $db->account(2);
        $apart(new Sharer($box, $db, Sharer::site($account)), new Sharer($box, $db, ...$other($account, $db)));
    };
    $tests += Database::each("different $difference", $test);
}

return [
    ...$tests,

    // These show only when a handle is made, by when the connection has counted as moved.
    "different settings in libpq's environment" => function (Sandbox $box) use ($apart): void {
        $site = Sharer::site(($db = new Postgres())->account(2));
        $apart(new Sharer($box, $db, $site), new Sharer($box, $db, $site, ['env', 'PGOPTIONS=-c app.label=b']), 4);
    },

    ...Database::each('a wrong password gets no session', function (Sandbox $box, Database $db): void {
        foreach ([false, true] as $callback) {
            $site = compact('callback') + Sharer::site($account = $db->account(2));
            [$a, $b] = Sharer::pair($box, $db, $site);
            $site['account']['password'] = 'wrong';
            Check::contains($account->username, $b->open($site)->worker->refusal('run', 'SELECT 1'));
            array_map(fn (Sharer $it) => $it->worker->quit(), [$a, $b]);
        }
    }),

    ...Database::each('different settings are no obstacle', function (Sandbox $box, Database $db): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        foreach (['a', 'b', '', 'b', 'b', '', '', 'a', ''] as $turn => $label) {
            $steps = [...$label ? [['exec', $db->label($label)]] : [], $db->readLabel(), $db->sessionId()];
            Check::same([$label, $session], [$a, $b][$turn % 2]->run(...$steps), "the variable in turn $turn");
        }
    }),

    'different autocommit is no obstacle' => function (Sandbox $box): void {
        [$a, $b, $session] = Sharer::pair($box, $db = new MariaDb(), Sharer::site($db->account(2)));
        $probe = ['SELECT @@autocommit', $db->sessionId()];
        foreach ([[$a, $b], [$b, $a]] as [$first, $next]) {
            $answers = $first->run(['call', 'setAttribute', PDO::ATTR_AUTOCOMMIT, false], ...$probe);
            Check::same([0, $session, 1, $session], [...$answers, ...$next->run(...$probe)], 'autocommit');
        }
    },
];
