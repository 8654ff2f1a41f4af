<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;
use OxPHP\Shared\Pool;
use PDO;

// A request that holds a connection for each of the job's `accounts` at once, from a budget of 4 for
// each account. `api` says how. With `shuffle` it takes them in any order, and with `holdUntil` it
// waits for that gate once it has the first.

require __DIR__ . '/../support/autoload.php';

Reply::with(function (): array {
    $job = json_decode($_SERVER['JOB'], true);
    $held = [];
    empty($job['shuffle']) || shuffle($job['accounts']);
    foreach ($job['accounts'] as $account) {
        $connect = fn (): PDO => new PDO(...$account);
        $pooled = [PooledPDO::ATTR_POOL_SCOPE => Scope::Host, PooledPDO::ATTR_POOL_MAX => 4];
        $held[] = $last = match ($job['api']) {
            'auto_pool' => $connect(),
            'Lanepool\PDO' => new PooledPDO(...['options' => $pooled + $account['options']] + $account),
            'Shared\Pool' => (new Pool($connect, maxSize: 4, name: $account['username'], scope: Scope::Host))
                ->acquireTimeout(Clock::PATIENCE_MS),
        };
        ($last instanceof PDO ? $last : $last->get())->query('SELECT 1');
        if (isset($job['holdUntil'])) {
            Gate::pass($job['holdUntil']);
        }
    }
    return ['pid' => getmypid()];
});

// This file is prepended to request.php, which must not run.
exit;
