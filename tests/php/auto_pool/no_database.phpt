--TEST--
A MySQL session whose login chose no database is reused, and has none again
--INI--
lanepool.auto_pool=1
--SKIPIF--
<?php $needed = ['mysql']; require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

onEachLink(function (): void {
    $session = session(mysqli(database: null));
    foreach ([fn ($it) => $it->select_db('lanepool'), fn ($it) => $it->query('USE lanepool')] as $choose) {
        [$link = mysqli(database: null), $link->set_charset('koi8r'), $choose($link), $link = null];
        $link = mysqli(database: null);
        same([session($link), ask($link, 'SELECT DATABASE()')], [$session, null]);
        same(ask($link, 'SELECT @@character_set_client'), $link->character_set_name());
        $link = null;
    }

    // The server would not say what to restore, so the session is lent once.
    admin()->exec("DROP USER IF EXISTS expired@'127.0.0.1'; CREATE USER expired@'127.0.0.1' IDENTIFIED BY 'old' PASSWORD EXPIRE");
    $link = mysqli(username: 'expired', password: 'old', database: null, flags: MYSQLI_CLIENT_CAN_HANDLE_EXPIRED_PASSWORDS);
    $new = str_contains($link->server_info, 'MariaDB') ? "PASSWORD('new')" : "'new'";
    same($link->query("SET PASSWORD = $new"), true);
}, ['mysql']);
?>
--EXPECT--
done
