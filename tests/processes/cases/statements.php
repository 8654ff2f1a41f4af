<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// PostgreSQL's statement cache, on connections that move between FPM workers.

$site = fn (Sandbox $box, int $workers, int $size): Fpm => $box->fpm($workers, [
    'php_admin_value[lanepool.auto_pool]' => $size,
    'php_admin_value[lanepool.auto_pool_statement_cache]' => 1000,
]);
$job = fn (Account $account, array ...$steps): array
    => ['stock' => ['account' => $account, 'steps' => [['connect'], ...$steps]]];
$lookups = [['metric', 'statement_cache_hits_total'], ['metric', 'statement_cache_misses_total']];

return [
    'a full statement cache moves with its connection' => function (Sandbox $box) use ($site, $job, $lookups): void {
        [$fpms, $account] = [[$site($box, 1, 1), $site($box, 1, 1)], (new Postgres())->account(1, tls: true)];
        foreach (array_chunk(range(1, 1000), 100) as $numbers) {
            $steps = array_map(fn (int $n): array => ['run', "SELECT $n"], $numbers);
            foreach ($fpms as $fpm) {
                Check::same($numbers, $fpm->send($job($account, ...$steps))->result(), 'answers');
            }
        }
        $answers = $fpms[0]->send($job($account, ['run', 'SELECT 1'], ...$lookups))->result();
        Check::same([1, 1001, 1000], $answers, 'the answer, the hits and the misses');
    },

    'a cached statement that waits for a migration gets the new types' => function (Sandbox $box) use ($site, $job) {
        [$account, $table] = [($db = new Postgres())->account(2, tls: true), $db->table('v INT')];
        $db->exec("INSERT INTO $table VALUES (0); ALTER TABLE $table OWNER TO $account->username");
        [$fpm, $migrator] = [$site($box, 1, 2), $site($box, 1, 2)];
        $store = $job($account, ['run', "UPDATE $table SET v = ? RETURNING v::text", '07']);
        Check::same(['7'], $fpm->send($store)->result(), 'the value before');

        // The migration has its lock, and in the same statement waits for one of the test's.
        $db->exec('SELECT pg_advisory_lock(8)');
        $alter = "ALTER TABLE $table ALTER v TYPE text USING pg_advisory_xact_lock(8)::text";
        $migration = $migrator->send($job($account, ['exec', $alter]));
        Check::eventually(1, $db->lockWaiters(...), 'the migration waits');
        $request = $fpm->send($store);
        Check::eventually(2, $db->lockWaiters(...), 'the statement waits too');
        $db->exec('SELECT pg_advisory_unlock(8)');
        Check::same([[], ['07']], [$migration->result(), $request->result()], 'answers');
    },

    'cached statements follow migrations under load' => function (Sandbox $box) use ($site, $job, $lookups): void {
        [$account, $table] = [($db = new Postgres())->account(4, tls: true), $db->table('n INT, v INT')];
        $db->exec("INSERT INTO $table VALUES (0, 0); ALTER TABLE $table OWNER TO $account->username");
        [$fpm, $migrator] = [$site($box, 8, 3), $site($box, 1, 3)];
        $load = new Load($fpm, 8, $job(
            $account,
            ['run', "SELECT 'row', * FROM $table"],
            ['exec', 'BEGIN'],
            ['run', "UPDATE $table SET n = n + 1 RETURNING 'counted'"],
            ['run', "SELECT 'in a transaction', * FROM $table"],
            ['exec', 'COMMIT'],
        ));
        $store = $job($account, ['run', "UPDATE $table SET v = ? RETURNING v::text", '07']);
        foreach (range(1, 6) as $turn) {
            $load->run(30);
            $db->exec("ALTER TABLE $table " . ($turn % 2 ? 'ADD w INT' : 'DROP w'));
            $load->run(30);

            // The server would go on taking the parameter for the column's old type.
            [$type, $stored] = $turn % 2 ? ['text', '07'] : ['int', '7'];
            $migrator->send($job($account, ['exec', "ALTER TABLE $table ALTER v TYPE $type USING v::$type"]))->result();
            foreach (array_map($fpm->send(...), array_fill(0, 8, $store)) as $request) {
                Check::same([$stored], $request->result(), "the value of type $type");
            }
        }
        Check::same([], $load->finish()->errors(), 'errors');
        $answers = array_unique(array_column($load->ended, 'value'), SORT_REGULAR);
        Check::same([['row', 'counted', 'in a transaction']], $answers, 'answers');
        [$count, $hits, $misses] = $fpm->send($job($account, ['run', "SELECT n FROM $table"], ...$lookups))->result();
        Check::same(count($load->ended), $count, 'updates that were committed');
        Check::that($hits > $count, "$hits hits and $misses misses");
    },
];
