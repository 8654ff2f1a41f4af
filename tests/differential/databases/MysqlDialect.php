<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;

final class MysqlDialect extends Dialect
{
    public const SEED = 'SET rand_seed1 = 123456789, rand_seed2 = 987654321';

    public function __construct(private readonly bool $isMariaDb)
    {
    }

    public function entries(Setup $setup): array
    {
        $autocommit = fn (bool $isOn): Step => Step::call('setAttribute', PDO::ATTR_AUTOCOMMIT, $isOn);
        return array_merge_recursive($this->probes($setup), $this->isMariaDb ? $this->ofMariaDb() : [], [
            'setting' => [
                "SET time_zone = '+0{n}:00'", "SET @label = 'task {task}'", 'SET @total = 0', 'SELECT @total := {n}',
                'SELECT {task} INTO @total', 'SET foreign_key_checks = 0', 'SET foreign_key_checks = 1',
                "SET sql_mode = ''", 'SET SESSION TRANSACTION READ ONLY', 'SET auto_increment_increment = {n}',
                'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED', 'SET TRANSACTION READ ONLY',
                'SET timestamp = 100000{task}', 'SET insert_id = {task}0{n}0', 'SET sql_select_limit = 2',
                "DO 1; SET @label = 'second {task}'", '/*!40101 SET @total = {n} */',
            ],
            'role' => ['SET ROLE auditor', 'SET ROLE auditor', 'SET ROLE NONE'],
            'use' => ['USE other', 'USE lanepool'],
            'charset' => [
                'SET NAMES latin1', 'SET NAMES gbk', 'SET NAMES utf8mb4 COLLATE utf8mb4_bin',
                'SET character_set_results = NULL', "SET sql_mode = 'NO_BACKSLASH_ESCAPES'",
            ],
            'autocommit' => [$autocommit(false), $autocommit(true), 'SET autocommit = 0', 'SET autocommit = 1'],
            'hidden' => [
                "SELECT set_label('hidden {task}')", "SELECT take_lock('hidden {task}')", 'SELECT set_zone()',
                "INSERT INTO watched VALUES ('by {task}')", 'SELECT make_scratch()',
            ],
            'procedure' => ['CALL add_note()', 'CALL two_results()', "CALL run('SET @total = {task}')"],
            'temporary' => [
                'CREATE TEMPORARY TABLE scratch AS SELECT {task} AS n', 'INSERT INTO scratch VALUES ({n})',
                "CREATE TEMPORARY TABLE letters AS SELECT 'mine' AS letter, {task} AS place",
                'DROP TEMPORARY TABLE scratch',
            ],
            'lock' => [
                "SELECT GET_LOCK('lock {task}', 0)", "SELECT RELEASE_LOCK('lock {task}')", 'SELECT RELEASE_ALL_LOCKS()',
                "SELECT IF(GET_LOCK('lock {other}', 0), RELEASE_LOCK('lock {other}'), 0) AS was_free",
                'LOCK TABLES letters READ', 'UNLOCK TABLES',
            ],
            'write' => [
                "INSERT INTO notes (body) VALUES ('a'), ('b')", "INSERT INTO notes VALUES ({task}{n}000, 'given')",
                'INSERT INTO accounts VALUES ({task}, 0) ON DUPLICATE KEY UPDATE balance = balance + 1',
                'UPDATE accounts SET balance = {n} WHERE id = {task}', "DELETE FROM notes WHERE body = '{task}.{n}'",
            ],
            'storedId' => [
                'UPDATE accounts SET balance = LAST_INSERT_ID() WHERE id = {task}',
                'INSERT INTO notes (body) VALUES (ROW_COUNT())', 'SELECT LAST_INSERT_ID({task}{n})',
            ],
            'counted' => ['SELECT SQL_CALC_FOUND_ROWS letter FROM letters ORDER BY place LIMIT {n}'],
            'warning' => [
                "INSERT IGNORE INTO names VALUES ('name {task}')", "SELECT CAST('{task} apples' AS SIGNED)",
                'SELECT place / 0 FROM letters',
            ],
            'error' => ['SELECT * FROM vault.secrets', "INSERT INTO accounts VALUES ({task}, 'text')"],
            // These leave a result unread, after which the connection takes no statement. Transaction mode
            // would take that for a break, and go on with another connection if the task had no state.
            'unread' => [
                ['SET @total = 1', new Step('exec', 'SELECT {task}')],
                ['SET @total = 2', new Step('exec', 'DO 1; SELECT {task}')],
            ],
            'transaction' => [
                'START TRANSACTION READ ONLY', 'START TRANSACTION WITH CONSISTENT SNAPSHOT', 'COMMIT AND CHAIN',
            ],
            'prepared' => ["PREPARE plan FROM 'SELECT {task}'", 'EXECUTE plan', 'DEALLOCATE PREPARE plan'],
            'cursor' => ['HANDLER letters OPEN AS walk', 'HANDLER walk READ NEXT', 'HANDLER walk CLOSE'],
            'seed' => [self::SEED],
        ]);
    }

    public function statements(): array
    {
        return [...parent::statements(), ['SELECT ? AS one; SELECT 2 AS two'], ['SELECT CAST(? AS DATE) AS day']];
    }

    public function attributes(): array
    {
        return [PDO::ATTR_EMULATE_PREPARES => [true, false], PDO::MYSQL_ATTR_USE_BUFFERED_QUERY => [true, false]];
    }

    public function options(): array
    {
        return [
            [],
            array_filter([PDO::MYSQL_ATTR_SSL_CA => getenv('LANEPOOL_TLS_CA')]),
            array_filter([PDO::MYSQL_ATTR_SSL_CA => getenv('LANEPOOL_TLS_CA')]),
            [PDO::MYSQL_ATTR_FOUND_ROWS => true, PDO::MYSQL_ATTR_MULTI_STATEMENTS => false],
            [PDO::MYSQL_ATTR_INIT_COMMAND => "SET time_zone = '-05:00'"],
            [PDO::ATTR_AUTOCOMMIT => false],
        ];
    }

    public function initSql(): array
    {
        return [
            [],
            [],
            ["SET NAMES 'utf8mb4' COLLATE 'utf8mb4_unicode_ci'", "SET time_zone = '+09:00'", 'SET @total = 10'],
            ['SET ROLE auditor', "SET sql_mode = 'NO_BACKSLASH_ESCAPES'"],
            ["PREPARE plan FROM 'SELECT 0'", 'CREATE TEMPORARY TABLE scratch AS SELECT 0 AS n', 'COMMIT'],
        ];
    }

    public function dsnSuffixes(): array
    {
        return ['', ';charset=utf8mb4', ';charset=gbk'];
    }

    public function backendId(): string
    {
        return 'SELECT CONNECTION_ID()';
    }

    /** @return array<string, list<string|Step>> */
    private function probes(Setup $setup): array
    {
        $isSession = !$setup->isTransactionMode();
        $locks = [];
        foreach (range(1, Plan::TASKS) as $task) {
            $locks[] = "IFNULL(IS_USED_LOCK('lock $task') = CONNECTION_ID(), '-')";
            // In transaction mode another task's hidden lock may be gone already.
            $locks[] = "IFNULL(IS_USED_LOCK('hidden $task') = CONNECTION_ID(), " . ($isSession ? "'-')" : '0)');
        }
        $transaction = $this->isMariaDb ? 'tx' : 'transaction';
        // Normaliser cannot take MySQL's false warning out of a count.
        $counted = $isSession || $this->isMariaDb ? 'warning' : 'error';
        return [
            'probe' => [
                "SELECT DATABASE(), CURRENT_ROLE(), @label, @total, @@time_zone, @@sql_mode, @@foreign_key_checks,
                    @@autocommit, @@auto_increment_increment, @@{$transaction}_isolation, @@{$transaction}_read_only,
                    @@character_set_client, @@character_set_results, @@collation_connection, @@sql_select_limit,
                    UNIX_TIMESTAMP() < 2000000 AS frozen, _utf8mb4 X'C3A9' AS accent",
                'SELECT (SELECT MIN(letter) FROM letters) AS letter, (SELECT COUNT(*) FROM lanepool.notes) AS notes,
                    (SELECT GROUP_CONCAT(balance ORDER BY id) FROM lanepool.accounts) AS balances',
                'SELECT CONCAT(' . implode(', ', $locks) . ') AS locks',
                "SELECT COUNT(*) FROM lanepool.seeded
                    JOIN (SELECT CONCAT(RAND(), ' ', RAND()) AS pair LIMIT 1) AS drawn USING (pair)",
                'SELECT n FROM scratch ORDER BY n',
                Step::call('getAttribute', PDO::ATTR_AUTOCOMMIT),
                // These would pin in transaction mode.
                ...$isSession ? ['EXECUTE plan', 'HANDLER walk READ NEXT'] : [],
            ],
            'lastId' => ['SELECT LAST_INSERT_ID()'],
            'rowCount' => ['SELECT ROW_COUNT()', 'SELECT FOUND_ROWS()'],
            'diagnostics' => ['SHOW WARNINGS', "SELECT @@{$counted}_count"],
        ];
    }

    /** @return array<string, list<string>> */
    private function ofMariaDb(): array
    {
        return [
            'sequence' => ['SELECT NEXT VALUE FOR tickets'],
            'lastId' => ['SELECT PREVIOUS VALUE FOR lanepool.tickets'],
            'write' => ["INSERT INTO notes (body) VALUES ('returned') RETURNING id"],
        ];
    }
}
