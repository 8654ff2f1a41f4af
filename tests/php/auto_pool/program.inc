<?php

declare(strict_types=1);

// Prints what ext/pgsql and mysqli give. Each step leaves something behind, and the next has a new handle.

require __DIR__ . '/drivers.inc';

$pgsqlSteps = function (): array {
    $long = str_repeat('long ', 20_000);
    return [
        'reports' => fn ($it) => [
            pg_host($it), pg_port($it), pg_dbname($it), pg_options($it), pg_version($it), pg_client_encoding($it),
            pg_parameter_status($it, 'is_superuser'), pg_transaction_status($it),
            pg_get_pid($it) === (int) session($it),
            pg_escape_literal($it, "\\'"), pg_last_notice($it), pg_last_error($it), pg_get_notify($it),
        ],
        'settings' => fn ($it) => [
            pg_set_client_encoding($it, 'SJIS'), ask($it, 'SET standard_conforming_strings = off'),
        ],
        'notices' => fn ($it) => [ask($it, "DO 'BEGIN RAISE NOTICE ''hello''; END'"), pg_last_notice($it)],
        'notifications' => fn ($it) => [
            ask($it, 'LISTEN program'), ask($it, 'NOTIFY program'), pg_get_notify($it)['message'],
        ],
        'named statements' => fn ($it) => [
            (bool) pg_prepare($it, 'mine', 'SELECT $1::int'), pg_fetch_row(pg_execute($it, 'mine', [7])),
        ],
        'a failed transaction' => fn ($it) => [ask($it, 'BEGIN'), @pg_query($it, 'SELECT 1 / 0'), pg_last_error($it)],
        'long messages' => fn ($it) => md5(ask($it, "SELECT repeat('$long', 3)")),
        'COPY' => fn ($it) => [
            ask($it, 'CREATE TEMPORARY TABLE mine (v TEXT)'), pg_copy_from($it, 'mine', [$long, 'b']),
            md5(implode(pg_copy_to($it, 'mine'))),
        ],
        'a large object' => function ($it) use ($long) {
            ask($it, 'BEGIN');
            $object = pg_lo_open($it, pg_lo_create($it), 'w+');
            return [pg_lo_write($object, $long), pg_lo_seek($object, 5, SEEK_SET), pg_lo_read($object, 4)];
        },
        'waiting on the socket' => function ($it) {
            pg_send_query($it, "SELECT repeat('x', 1000) FROM generate_series(1, 300)");
            while (pg_connection_busy($it)) {
                [$sockets, $none] = [[pg_socket($it)], null];
                stream_select($sockets, $none, $none, 300) || exit('the socket stays quiet');
            }
            return pg_num_rows(pg_get_result($it));
        },
        'a cancel' => function ($it) {
            pg_send_query($it, 'SELECT pg_sleep(300)');
            $sleepers = "SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
            while (ask(admin(), "$sleepers AND pid = " . pg_get_pid($it)) === '0') {
                usleep(1000);
            }
            return [pg_cancel_query($it), ask($it, 'SELECT 1')];
        },
        'a reset' => fn ($it) => [ask($it, set(77)), pg_connection_reset($it), ask($it, 'SHOW geqo_threshold')],
        'a ping after a break' => fn ($it) => [
            @pg_query($it, 'SELECT pg_terminate_backend(pg_backend_pid())'), pg_ping($it), ask($it, 'SELECT 1'),
        ],
        'an unread result' => fn ($it) => pg_send_query($it, 'SELECT 1; SELECT 2'),
    ];
};

$mysqliSteps = function (): array {
    $long = str_repeat('long ', 20_000);
    return [
        'reports' => fn ($it) => [
            $it->host_info, $it->server_info, $it->protocol_version, $it->character_set_name(), $it->insert_id,
            $it->affected_rows, $it->warning_count, $it->real_escape_string("\\'"),
            // From 11.4 MariaDB's answer to a login over TLS has a random proof of its certificate.
            preg_replace('/^\x01[0-9A-F]{64}$/', '', $it->info ?? ''),
            $it->thread_id === (int) session($it), complaint(fn () => $it->query('SELECT 1; SELECT 2')) !== '',
            ask($it, 'SELECT CONCAT_WS(" ", CURRENT_USER(), DATABASE(), @@autocommit, @@wait_timeout, @mine)'),
        ],
        'settings' => fn ($it) => [
            $it->set_charset('gbk'), $it->select_db('mysql'), $it->autocommit(false),
            $it->query("SET sql_mode = 'NO_BACKSLASH_ESCAPES', @mine = 1"),
        ],
        'several statements' => fn ($it) => [$it->multi_query('DO 1; DO 2'), $it->next_result()],
        'a prepared statement' => fn ($it) => $it->execute_query('SELECT ? + 1', [7])->fetch_row(),
        'long messages' => fn ($it) => md5(ask($it, "SELECT REPEAT('$long', 3)")),
        'a local file' => function ($it) use ($long) {
            file_put_contents($file = __DIR__ . '/program.txt', "$long\nb\n");
            $it->query('CREATE TEMPORARY TABLE mine (v LONGTEXT)');
            $load = fn () => $it->query("LOAD DATA LOCAL INFILE '$file' INTO TABLE mine");
            return [complaint($load), $it->affected_rows];
        },
        'waiting on the socket' => function ($it) {
            $it->query('SELECT SLEEP(0.01)', MYSQLI_ASYNC);
            [$links, $errors, $rejected] = [[$it], [$it], []];
            return [mysqli_poll($links, $errors, $rejected, 300), $it->reap_async_query()->fetch_row()];
        },
        'another login' => fn ($it) => [
            $it->change_user(part('user'), part('password'), 'mysql'), ask($it, 'SELECT DATABASE()'),
        ],
        'a second connect' => fn ($it) => [
            $it->query('SET @mine = 1'), $it->connect(...mysqliArguments()), ask($it, 'SELECT @mine'),
        ],
        'a break' => fn ($it) => [
            complaint(fn () => $it->query('KILL CONNECTION_ID()')), complaint(fn () => session($it)),
        ],
        'unread rows' => fn ($it) => $it->real_query('SELECT 1 UNION SELECT 2'),
    ];
};

onEachLink(function () use ($pgsqlSteps, $mysqliSteps): void {
    $steps = driver() === 'pgsql' ? $pgsqlSteps() : $mysqliSteps();
    foreach ($steps as $name => $step) {
        foreach ([$step, $steps['reports']] as $action) {
            $link = native();
            echo driver(), ", $name: ", json_encode($action($link)), "\n";
            driver() === 'pgsql' ? pg_close($link) : $link->close();
        }
    }
});
$GLOBALS['driver'] = current(servers());
fwrite(STDERR, stats('created') > 0 ? 'pooled' : 'plain');
