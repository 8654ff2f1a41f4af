<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// 16 workers, each request with two connections, and budgets of 4.

$fleet = fn (Sandbox $box, string $api): Fpm => $box->fpm(16, [
    'php_admin_value[auto_prepend_file]' => dirname(__DIR__) . '/app/nested.php',
    'php_admin_value[lanepool.auto_pool]' => $api === 'auto_pool' ? 4 : 0,
]);

$runsWithoutErrors = function (Fpm $fpm, array $job): string {
    $start = Clock::ms();
    $load = (new Load($fpm, 16, ['shuffle' => true] + $job))->run(100)->finish();
    Check::same([], $load->errors(), 'errors');
    return sprintf('then %.0f requests a second', 1000 * count($load->ended) / (Clock::ms() - $start));
};

$fromCold = fn (string $api, int $names): callable =>
    function (Sandbox $box) use ($api, $names, $fleet, $runsWithoutErrors): string {
        $db = $names === 1 && $api !== 'Shared\Pool' ? new Postgres() : new MariaDb();
        $first = $db->account(8);
        $accounts = [$first, $names === 1 ? $first : $db->account(8)];
        [$fpm, $gate] = [$fleet($box, $api), $box->gate()];
        $send = fn (int $number): Request => $fpm->send([
            'api' => $api,
            'accounts' => $number % 2 ? $accounts : array_reverse($accounts),
            'holdUntil' => $gate->path,
        ]);
        $requests = array_map($send, range(1, 16));
        Check::eventually([4, 4], fn (): array => array_map($db->sessions(...), $accounts), 'sessions');

        // Once one request has asked for a second connection, the pool keeps the next free one for such requests.
        $start = Clock::ms();
        $gate->open();
        $hasEnded = fn (): bool => (bool) array_filter($requests, fn (Request $it): bool => $it->poll());
        Check::eventually(true, $hasEnded, 'a request has ended');
        $found = sprintf('found in %.0f ms', Clock::ms() - $start);

        $errors = array_values(array_filter(array_map(fn (Request $it): ?string => $it->outcome(), $requests)));
        Check::same(1, count($errors), 'the number of errors in ' . json_encode($errors));
        Check::contains('a cycle of waits', $errors[0]);
        array_map(fn (Account $it) => Check::contains($it->username, explode('a cycle', $errors[0])[1]), $accounts);
        return "$found, " . $runsWithoutErrors($fpm, ['api' => $api, 'accounts' => $accounts]);
    };

$afterOneRequest = fn (string $api): callable =>
    function (Sandbox $box) use ($api, $fleet, $runsWithoutErrors): string {
        $job = ['api' => $api, 'accounts' => array_fill(0, 2, (new Postgres())->account(8))];
        ($fpm = $fleet($box, $api))->send($job)->result();
        return $runsWithoutErrors($fpm, $job);
    };

$tests = [];
foreach (['Lanepool\PDO', 'auto_pool', 'Shared\Pool'] as $api) {
    $tests["a cycle in one name ends with one error, with $api"] = $fromCold($api, 1);
    $tests["a cycle in two names ends with one error, with $api"] = $fromCold($api, 2);
}
foreach (['Lanepool\PDO', 'auto_pool'] as $api) {
    $tests["no cycle forms once a request has had two connections, with $api"] = $afterOneRequest($api);
}
return $tests;
