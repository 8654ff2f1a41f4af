<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

// A symbolic link to a socket stands in for DNS. The old primary is the usual MariaDB, and the new one starts here.
return Backend::each(['mysql'], [
    "Laravel's retry reaches the new primary" => function (Backend $backend, Sandbox $sandbox): void {
        $folder = "$sandbox->home/new";
        $options = ['--no-defaults', "--datadir=$folder", '--innodb-log-file-size=8M', '--innodb-buffer-pool-size=16M',
            "--tmpdir=$sandbox->home", '--skip-networking', '--skip-grant-tables', "--socket=$sandbox->home/new.sock",
            '--user=' . posix_getpwuid(posix_geteuid())['name']];
        mkdir($folder);
        $log = ['file', "$sandbox->home/new.log", 'w'];
        $server = proc_open(['mariadbd', ...$options], [1 => $log, 2 => $log], $pipes);
        $old = $backend->admin;
        try {
            $isReady = fn (): bool => str_contains(file_get_contents($log[1]), 'ready for connections');
            Check::eventually(true, $isReady, 'the second server is ready');
            $new = new PDO("mysql:unix_socket=$sandbox->home/new.sock");
            $new->exec('CREATE DATABASE lanepool');
            $new->exec('CREATE TABLE lanepool.items (name VARCHAR(20))');
            $backend->createItems();
            // An administrator may write to a read-only server.
            $password = bin2hex(random_bytes(8));
            $old->exec("CREATE OR REPLACE USER shop@localhost IDENTIFIED BY '$password'");
            $old->exec('GRANT ALL ON lanepool.* TO shop@localhost');

            $link = "$sandbox->home/primary.sock";
            symlink($old->query('SELECT @@socket')->fetchColumn(), $link);
            $config = ['unix_socket' => $link, 'username' => 'shop', 'password' => $password];
            $db = Frameworks::laravel($config + $backend->laravel(['max' => 2, 'min' => 2, 'timeout' => 5000]));
            $add = fn (string $name): bool => $db->table('items')->insert(['name' => $name]);
            $add('old');

            unlink($link);
            symlink("$sandbox->home/new.sock", $link);
            $old->exec('SET GLOBAL read_only = 1');
            $add('main');
            Frameworks::start(fn () => $add('fiber'));
            $names = $new->query('SELECT name FROM lanepool.items ORDER BY name')->fetchAll(PDO::FETCH_COLUMN);
            Check::same([['old'], ['fiber', 'main']], [$backend->names(), $names], 'the rows');
        } finally {
            $old->exec('SET GLOBAL read_only = 0');
            proc_terminate($server, SIGKILL);
            proc_close($server);
        }
    },
]);
