<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// A connection that is closed while its server is working keeps the server within the budget.

$impatient = ['mysqlnd.net_read_timeout' => 1];

// Gives a statement that waits until the administrator commits. MariaDB does not notice that the
// client of such a statement has gone.
$block = function (Database $db): string {
    $table = $db->table('n INT');
    array_map($db->exec(...), ["INSERT INTO $table VALUES (0)", 'BEGIN', "UPDATE $table SET n = 0"]);
    return "UPDATE $table SET n = n + 1";
};

return [
    ...Login::each('a read timeout cancels its query', function (
        Sandbox $box,
        Database $db,
        Login $login,
    ) use (
        $impatient,
        $block
): void {
        [$pool, $update] = [new AutoPool($box, $login, 2), $block($db)];
        [$worker, $patient] = [$pool->worker($impatient), $pool->worker()];
        $patient->send('visit', $login, $update, 'SELECT 7');
        Check::contains('gone away', $worker->refusal('visit', $login, $update));
        Check::eventually(1, fn (): int => $db->sessions($login->account()), 'sessions');
        Check::same(['1'], $worker->call('visit', $login, 'SELECT 1'), 'the next answer');
        $db->exec('COMMIT');
        Check::same(['', '7'], $patient->receive(), "the other borrower's answers");
    }, ['pdo_mysql', 'mysqli']),

    'a query that has timed out and is not cancelled keeps its permit' => function (Sandbox $box) use (
        $impatient,
        $block,
    ): void {
        $db = (new MariaDb())->quiet();
        // The server refuses the second login that a cancel needs, and a plain PDO makes none.
        [$account, $plainAccount, $update] = [$db->account(1, tls: true), $db->account(2), $block($db)];
        ($pooled = $box->worker(ini: $impatient))->call('openSite', Sharer::site($account, ['NAME' => 'pooled']));
        ($plain = $box->worker(['maxSize' => 1, 'account' => $plainAccount], ini: $impatient))->call('acquire');
        $pooled->send('run', ['attempt', $update]);
        Check::contains('gone away', $plain->refusal('query', $update));
        Check::same(['failed'], $pooled->receive(), 'the update');
        $plain->call('discard');

        Check::contains('Timeout', $plain->refusal('acquire', 400));
        Check::same(1, $pooled->call('hold', ['get', 'getPoolStats'])[0]['in_use'], 'permits in use');
        $db->exec('COMMIT');
        $plain->call('acquire');
        Check::same([1], $pooled->call('run', 'SELECT 1'), 'the next answer');
    },

    ...Login::each('a query that is left running ends', function (
        Sandbox $box,
        Database $db,
        Login $login,
    ) use ($block): void {
        [$pool, $update] = [new AutoPool($box, $login), $block($db)];
        ($worker = $pool->worker())->call('sendAndClose', $login, $update);
        $refusal = $pool->worker(['lanepool.auto_pool_timeout' => 400])->refusal('open', $login);
        Check::contains('no free connection', $refusal);
        $db->exec('COMMIT');
        $table = explode(' ', $update)[1];
        Check::same(['1'], $worker->call('visit', $login, "SELECT n FROM $table"), 'the value');
    }, ['mysqli']),

    ...Login::each("a killed worker's query is stopped", function (Sandbox $box, Database $db, Login $login): void {
        ($worker = (new AutoPool($box, $login))->worker())->call('visit', $login, 'RESET ALL');
        $worker->send('visit', $login, $db->sleep(1000));
        Check::eventually('1', fn (): string => (new StockHandle(...(array) $login))->ask(
            "SELECT COUNT(*) FROM pg_stat_activity WHERE usename = current_user AND wait_event = 'PgSleep'",
        ), 'sleeping sessions');
        $worker->process->kill();
        Check::eventually(0, fn (): int => $db->sessions($login->account()), 'sessions');
    }, ['pg_connect']),

    ...Login::each("a killed worker's query is cancelled", function (
        Sandbox $box,
        Database $db,
        Login $login,
    ) use ($block): void {
        [$pool, $update] = [new AutoPool($box, $login, 2), $block($db)];
        $busy = fn (int $count) => Check::eventually($count, fn () => $db->sessions($login->account(), true), 'busy');
        [$living, $killed, $next] = [$pool->worker(), $pool->worker(), $pool->worker()];
        array_map(fn (Worker $it) => $it->send('visit', $login, $update), [$living, $killed]);
        $busy(2);
        $killed->process->kill();
        $next->call('open', $login);
        $busy(1);

        // This session ends with its worker, so the server refuses the cancel.
        $next->process->kill();
        Check::eventually(1, fn (): int => $db->sessions($login->account()), 'sessions');
        Check::same([''], $pool->worker()->call('visit', $login, 'SHOW WARNINGS'), 'the warnings');
        $db->exec('COMMIT');
        Check::same([''], $living->receive(), "the living worker's answer");
    }, ['mysqli']),

    ...Login::each("the user's own client check stays", function (Sandbox $box, Database $db, Login $login): void {
        $db->exec("ALTER ROLE {$login->settings['user']} SET client_connection_check_interval = 0");
        $worker = (new AutoPool($box, $login))->worker();
        $show = fn (): array => $worker->call('visit', $login, 'SHOW client_connection_check_interval');
        Check::same([['0'], ['0']], [$show(), $show()], 'the setting, before and after a reset');
    }, ['pdo_pgsql']),
];
