<?php

// One request of a Site. It answers with the nanoseconds that its constructor took, and for each
// query with the user's id as it found that, its number of rows, and the length of its second value.

declare(strict_types=1);

const QUERIES = [
    'SELECT id, name, email FROM users WHERE id = ?',
    'SELECT user_id, name, value FROM settings WHERE user_id = ?',
    'SELECT user_id, id, title FROM posts WHERE user_id = ? ORDER BY id DESC LIMIT 3',
    'SELECT u.id, t.name FROM users u JOIN teams t ON t.id = u.team_id WHERE u.id = ?',
    'SELECT p.user_id, c.body FROM posts p JOIN comments c ON c.post_id = p.id WHERE p.user_id = ?',
];

$inHostScope = static fn (Lanepool\Mode $mode): array => [
    Lanepool\PDO::ATTR_POOL_SCOPE => Lanepool\Scope::Host,
    Lanepool\PDO::ATTR_POOL_MAX => (int) $_SERVER['BUDGET'],
    Lanepool\PDO::ATTR_POOL_MODE => $mode,
];
[$class, $options] = match ($_SERVER['SETUP']) {
    'auto', 'cached', 'recycled', 'ondemand', 'few', 'unpooled' => [PDO::class, []],
    'host' => [Lanepool\PDO::class, $inHostScope(Lanepool\Mode::Session)],
    'transaction' => [Lanepool\PDO::class, $inHostScope(Lanepool\Mode::Transaction)],
    'persistent', 'pgbouncer_cached' => [PDO::class, [PDO::ATTR_PERSISTENT => true]],
    // Without its cache, outside a transaction a named statement's messages could reach different sessions.
    'pgbouncer' => [PDO::class, [
        PDO::ATTR_PERSISTENT => true,
        PHP_VERSION_ID >= 80400 ? Pdo\Pgsql::ATTR_DISABLE_PREPARES : PDO::PGSQL_ATTR_DISABLE_PREPARES => true,
    ]],
};
$pause = intdiv((int) $_SERVER['OUTSIDE_US'], 2);

$start = hrtime(true);
$db = new $class($_SERVER['DSN'], $_SERVER['ROLE'], $_SERVER['PASSWORD'], $options);
$answer = [hrtime(true) - $start];

if ($pause) {
    usleep($pause);
}
foreach (QUERIES as $sql) {
    $statement = $db->prepare($sql);
    $statement->execute([$_SERVER['USER_ID']]);
    $rows = $statement->fetchAll(PDO::FETCH_NUM);
    $answer[] = $rows[0][0] . '/' . count($rows) . '/' . strlen((string) $rows[0][1]);
    unset($statement);
}
if ($pause) {
    usleep($pause);
}

echo implode(' ', $answer);
