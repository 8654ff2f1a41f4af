<?php

declare(strict_types=1);

[$dsn, $user, $password] = postgres();
putenv('PGTZ=Asia/Tokyo');

// EXAMPLE docs/pdo.md: ATTR_POOL_MAX

$stats = $db->getPoolStats();
check('budget', ['main', 'host', 8], budget($stats['id']));
check('in use and idle', [0, 1], [$stats['in_use'], $stats['idle']]);

$db->beginTransaction();
(new Fiber(fn () => check('time zone', 'UTC', $db->query('SHOW timezone')->fetchColumn())))->start();
check('connections', 2, $db->getPoolStats()['created']);
