<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;

final class SqliteDialect extends Dialect
{
    public function entries(Setup $setup): array
    {
        return [
            'probe' => [
                "SELECT *, 'a' LIKE 'A' AS ignores_case, twice(21) FROM pragma_foreign_keys, pragma_query_only,
                    pragma_recursive_triggers, pragma_cache_size, pragma_defer_foreign_keys",
                'SELECT (SELECT min(letter) FROM letters) AS letter, (SELECT count(*) FROM notes) AS notes,
                    (SELECT group_concat(balance) FROM accounts) AS balances',
                "SELECT name FROM sqlite_temp_master
                    UNION SELECT name FROM pragma_database_list WHERE name <> 'temp' ORDER BY 1",
            ],
            'lastId' => ['SELECT last_insert_rowid()'],
            'rowCount' => ['SELECT changes()', 'SELECT total_changes()'],
            'setting' => [
                'PRAGMA foreign_keys = ON', 'PRAGMA foreign_keys = OFF', 'PRAGMA query_only = ON',
                'PRAGMA case_sensitive_like = ON', 'PRAGMA recursive_triggers(1)', 'PRAGMA cache_size = {task}00',
                ['BEGIN', 'PRAGMA defer_foreign_keys = ON'], new Step('exec', 'SELECT 1; PRAGMA cache_size = {n}'),
            ],
            'use' => ["ATTACH ':memory:' AS other", 'CREATE TABLE other.things (n)', 'DETACH other'],
            'hidden' => ["INSERT INTO watched VALUES ('by {task}')"],
            'temporary' => [
                'CREATE TEMP TABLE scratch AS SELECT {task} AS n', 'INSERT INTO scratch VALUES ({n})',
                "CREATE TABLE temp.letters AS SELECT 'mine' AS letter, {task} AS place", 'DROP TABLE scratch',
                "CREATE TEMP TRIGGER veto BEFORE INSERT ON notes BEGIN SELECT RAISE(ABORT, 'by {task}'); END",
                'SELECT n FROM scratch ORDER BY n',
            ],
            'write' => [
                "INSERT INTO notes (body) VALUES ('a'), ('b') RETURNING id", "DELETE FROM notes WHERE body = 'a'",
                "REPLACE INTO notes VALUES ({task}{n}00, 'given')", 'INSERT INTO children VALUES ({n} * 4)',
            ],
            'storedId' => [
                'UPDATE accounts SET balance = last_insert_rowid() WHERE id = {task}',
                'INSERT INTO notes (body) VALUES (changes())',
            ],
            'error' => ["INSERT OR ROLLBACK INTO names VALUES ('name {task}')", "SELECT json('task {task}')"],
            'transaction' => ['BEGIN IMMEDIATE', 'END'],
        ];
    }

    public function attributes(): array
    {
        return [];
    }

    /** The file has one write lock. With no timeout, a second writer fails at once and does not wait. */
    public function options(): array
    {
        return [[PDO::ATTR_TIMEOUT => 0], [PDO::ATTR_TIMEOUT => 0, PDO::SQLITE_ATTR_EXTENDED_RESULT_CODES => true]];
    }

    public function initSql(): array
    {
        return [
            [],
            ['PRAGMA foreign_keys = ON', 'PRAGMA cache_size = 50'],
            ['CREATE TEMP TABLE scratch (n)', 'INSERT INTO scratch VALUES (0)'],
        ];
    }

    public function dsnSuffixes(): array
    {
        return [''];
    }

    public function backendId(): ?string
    {
        return null;
    }
}
