<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Lanepool\Mode;
use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;
use PDO;
use PDOException;

// A Fleet's application, which uses only what the first release has. The job has an `account` and
// the budget, `max`. With `sessionId`, a query, the request runs a transaction, in which it may
// sleep by the query `sleep` and wait until the gate `holdUntil` opens. With `touch` it takes
// a connection, and sends nothing.

require __DIR__ . '/../support/autoload.php';

Reply::with(function (): array {
    $job = json_decode($_SERVER['JOB'], true);
    $job['account']['options'] += [
        PDO::ATTR_EMULATE_PREPARES => false,
        PooledPDO::ATTR_POOL_NAME => Tenant::NAME,
        PooledPDO::ATTR_POOL_SCOPE => Scope::Host,
        PooledPDO::ATTR_POOL_SHARE => true,
        PooledPDO::ATTR_POOL_MAX => $job['max'],
        PooledPDO::ATTR_POOL_TIMEOUT => Clock::PATIENCE_MS,
    ];
    $pdo = new PooledPDO(...$job['account']);
    $reply = ['pid' => getmypid(), 'isRelease' => !enum_exists(Mode::class)];

    if (isset($job['touch'])) {
        $pdo->getAttribute(PDO::ATTR_CONNECTION_STATUS);
    } elseif (isset($job['sessionId'])) {
        $pdo->beginTransaction();
        $reply['session'] = $pdo->query($job['sessionId'])->fetchColumn();
        if (isset($job['sleep'])) {
            $pdo->query($job['sleep']);
        }
        if (isset($job['holdUntil'])) {
            Gate::pass($job['holdUntil']);
        }
        $statement = $pdo->prepare('SELECT CAST(? AS CHAR(32))');
        $statement->execute([$nonce = bin2hex(random_bytes(16))]);
        if (($answer = $statement->fetchColumn()) !== $nonce) {
            throw new PDOException("sent $nonce, and got $answer");
        }
        $pdo->commit();
    }
    return $reply + ['stats' => $pdo->getPoolStats()];
});

// This file is prepended to request.php, which must not run.
exit;
