<?php

declare(strict_types=1);

$dsn = vsprintf('%s;user=%s;password=%s', postgres());

// EXAMPLE docs/php.md: validate:

$session = fn (PDO $db): int => $db->query('SELECT pg_backend_pid()')->fetchColumn();
$first = $pool->with($session);
$pool->with(fn (PDO $db): bool => $db->beginTransaction());
check('after a reset', [$first, false], $pool->with(fn (PDO $db): array => [$session($db), $db->inTransaction()]));

ini_set('error_log', 'errors.log');
(new PDO($dsn))->query("SELECT pg_terminate_backend($first, 60000)");
check('a dead session is replaced', true, $pool->with($session) !== $first);
