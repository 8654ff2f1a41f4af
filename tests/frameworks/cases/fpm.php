<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$reuses = fn (string $framework) => function (Backend $backend, Sandbox $sandbox) use ($framework): void {
    // DBAL has no set-up statement of its own on MySQL.
    $config = $framework === 'Laravel'
        ? $backend->laravel()
        : $backend->doctrine($backend->driver === 'mysql' ? ['init_sql' => 'SET NAMES utf8mb4'] : []);
    $job = ['framework' => $framework, 'config' => $config, 'sql' => $backend->whoAmI()];
    $backend->startLog();
    $fpm = $sandbox->fpm(1);

    [$session] = $fpm->send($job)->result();
    $first = $backend->logOf($session);
    $setUp = fn (array $log): array => array_values(preg_grep('/^(set|use|discard|reset) /i', $log));
    Check::that((bool) preg_grep('/^set names/i', $first), 'the log shows no set-up: ' . json_encode($first));

    Check::same([$session], $fpm->send($job)->result(), "the second request's session");
    $second = array_slice($backend->logOf($session), count($first));
    Check::that(in_array($backend->whoAmI(), $second, true), 'the log shows no second query');
    Check::same([], $setUp($second), "the second request's set-up");

    $backend->kill($session);
    [$replacement] = $fpm->send($job)->result();
    Check::same($setUp($first), $setUp($backend->logOf($replacement)), "a replacement's set-up");
};

$moves = fn (string $framework) => function (Backend $backend, Sandbox $sandbox) use ($framework): void {
    $pool = ['max' => 1, 'share' => 'true'];
    $config = $framework === 'Laravel' ? $backend->laravel($pool) : $backend->doctrine($pool);
    $job = ['framework' => $framework, 'config' => $config, 'sql' => $backend->whoAmI()];
    $backend->startLog();
    $fpms = [$sandbox->fpm(1), $sandbox->fpm(1)];

    $fpms[0]->send($job)->result();
    [$session] = $fpms[1]->send($job)->result();
    $before = count($backend->logOf($session));
    foreach ([0, 1, 0] as $turn) {
        Check::same([$session], $fpms[$turn]->send($job)->result(), "the other worker's session");
    }
    $since = array_slice($backend->logOf($session), $before);
    Check::that(in_array($backend->whoAmI(), $since, true), 'the log shows no later query');
    Check::same([], preg_grep('/^(set|use|discard|reset) /i', $since), 'set-up after a move');
};

return Backend::each(Backend::SERVERS, [
    'Laravel gets a moved connection, and its set-up' => $moves('Laravel'),
    'Doctrine gets a moved connection, and its set-up' => $moves('Doctrine'),
    'Laravel reuses a connection, and its set-up' => $reuses('Laravel'),
    'Doctrine reuses a connection, and its set-up' => $reuses('Doctrine'),
]);
