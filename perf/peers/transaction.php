<?php

// One request of a Site. It answers with the nonce, and with what identifies its database session.

declare(strict_types=1);

$pause = intdiv((int) $_SERVER['OUTSIDE_US'], 2);
$options = [PDO::ATTR_EMULATE_PREPARES => $_SERVER['PREPARES'] === 'emulated'];
$login = [$_SERVER['DSN'], $_SERVER['ROLE'], $_SERVER['PASSWORD']];
$db = $_SERVER['POOL_MAX']
    ? new Lanepool\PDO(...$login, options: $options + [
        Lanepool\PDO::ATTR_POOL_MAX => (int) $_SERVER['POOL_MAX'],
        Lanepool\PDO::ATTR_POOL_NAME => 'site',
        Lanepool\PDO::ATTR_POOL_SCOPE => Lanepool\Scope::Host,
        Lanepool\PDO::ATTR_POOL_SHARE => true,
        Lanepool\PDO::ATTR_POOL_MODE => constant(Lanepool\Mode::class . "::{$_SERVER['POOL_MODE']}"),
    ])
    : new PDO(...$login, options: $options + [PDO::ATTR_PERSISTENT => true]);

if ($pause) {
    usleep($pause);
}
$db->beginTransaction();
$statement = $db->prepare('SELECT CAST(? AS integer), pg_backend_pid(), inet_client_port(), pg_sleep(0.002)');
$statement->execute([$_SERVER['NONCE']]);
[$nonce, $pid, $port] = $statement->fetch(PDO::FETCH_NUM);
// Behind PgBouncer a native statement must end within its transaction.
unset($statement);
$db->commit();
if ($pause) {
    usleep($pause);
}

echo "$nonce $pid:$port";
