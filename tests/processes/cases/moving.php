<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$tests = [];
foreach (['TCP' => false, 'a Unix socket' => true] as $link => $unix) {
    $passes = function (Sandbox $box, Database $db) use ($unix): void {
        [$account, $aborted] = [$db->account(1, unix: $unix), $db->aborted()];
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($account));
        for ($turn = 0; $turn < 20; $turn++) {
            Check::same([$session], [$b, $a][$turn % 2]->run(['nonce'], $db->sessionId()), "turn $turn");
        }
        ['created' => $created, 'moved' => $moved, 'unmoved' => $unmoved] = $a->stats();
        Check::same([1, 22, []], [$created, $moved, $unmoved], 'created, moved and unmoved');
        $a->worker->quit();
        $b->worker->quit();
        $db->quiet();
        Check::same($aborted, $db->aborted(), 'aborted clients');
    };
    $tests += Database::each("a session passes between processes over $link", $passes);

    $crowd = function (Sandbox $box, Database $db) use ($unix): string {
        $site = Sharer::site($db->account(10, unix: $unix), ['MAX' => 8]);
        $steps = [['call', 'beginTransaction'], ['nonce'], $db->sleep(0.001), $db->sessionId(), ['call', 'commit']];
        $load = new Load($box->fpm(32), 32, compact('site', 'steps'));
        $load->until(fn (): bool => count($load->served()) === 32, 'every worker has had a turn')->run(200);
        $observer = new Sharer($box, $db, $site);
        [$before, $warmUp] = [$observer->stats(), count($load->ended)];
        $load->run(1500)->finish();
        $after = $observer->stats();
        Check::same([], $load->errors(), 'errors');

        $users = [];
        foreach (array_column($warm = array_slice($load->ended, $warmUp), 'value') as $reply) {
            $users[end($reply['answers'])][$reply['pid']] = true;
        }
        [$created, $moved] = [$after['created'] - $before['created'], $after['moved'] - $before['moved']];
        $figures = count($warm) . " requests, $created connects, $moved moves, " . count($users) . ' sessions';
        Check::that($created < count($warm) / 100 && count($users) <= 8 + $created, $figures);
        Check::that(max(array_map(count(...), $users)) > 8, 'no session went round');
        return $figures;
    };
    $tests += Database::each("32 FPM workers share 8 sessions over $link", $crowd);
}

return [
    ...$tests,

    ...Database::each('a session passes between FPM and the command line', function (Sandbox $box, Database $db): void {
        [$fpms, $site] = [[$box->fpm(1), $box->fpm(1)], Sharer::site($db->account(1))];
        $visit = fn (int $at, array $steps = []): array
            => $fpms[$at]->send(['site' => $site, 'steps' => [...$steps, $db->sessionId()]])->result()['answers'];
        array_map($visit, [0, 1]);
        $session = ($script = new Sharer($box, $db, $site))->session();
        $usage = [];
        for ($turn = 0; $turn < 200; $turn++) {
            [$usage[], $seen] = $visit($turn % 2, [['nonce'], ['usage']]);
            Check::same([$session, $session], [$seen, $script->session()], "turn $turn");
        }
        Check::same($usage[20]['heap'], $usage[198]['heap'], "a worker's heap");
        // The sender closes its copy just after it has sent it.
        Check::that($usage[198]['descriptors'] <= $usage[20]['descriptors'] + 1, 'descriptors leak');
    }),

    ...Database::each('a session that the server has ended is replaced', function (Sandbox $box, Database $db): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2)));
        $db->kill($session);
        Check::that(($next = $b->session()) !== $session, 'the session lives');
        Check::same($next, $a->session(), 'the replacement');
    }),

    ...Database::each('a lifetime spans moves', function (Sandbox $box, Database $db): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($db->account(2), ['MAX_LIFETIME' => 2000]));
        $areReplaced = fn (): bool => $b->session() !== $session && $a->session() !== $session;
        Check::eventually(true, $areReplaced, 'the session has been replaced');
    }),

    ...Database::each('checks, refills and lifetimes amid moves', function (Sandbox $box, Database $db): string {
        $pool = ['MAX' => 2, 'MIN' => 1, 'HEALTHCHECK_INTERVAL' => 1, 'MAX_LIFETIME' => 300, 'IDLE_TIMEOUT' => 200];
        $site = Sharer::site($db->account(4), $pool);
        $steps = [['exec', $db->label('ours')], ['nonce'], $db->sleep(0.001), $db->readLabel()];
        $load = (new Load($box->fpm(6), 6, compact('site', 'steps')))->run(600)->finish();
        Check::same([], $load->errors(), 'errors');
        $labels = array_map(fn (Request $it): string => $it->value['answers'][1], $load->ended);
        Check::same(['ours'], array_unique($labels), 'the setting');
        ['moved' => $moved, 'created' => $created] = (new Sharer($box, $db, $site))->stats();
        Check::that($moved > 0, 'nothing moved');
        return "$moved moves, $created connects";
    }),

    ...Database::each('a process without the option takes part', function (Sandbox $box, Database $db): void {
        [$a, $b, $session] = Sharer::pair($box, $db, Sharer::site($account = $db->account(1)));
        $other = new Sharer($box, $db, Sharer::site($account, ['SHARE' => false]));
        $sessions = [$session, $other->session(), $b->session()];
        Check::same(3, count(array_unique($sessions)), 'different sessions');
        Check::same($sessions[2], $a->session(), 'the next move');
    }),
];
