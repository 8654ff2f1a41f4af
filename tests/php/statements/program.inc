<?php

declare(strict_types=1);

// Prints what prepared statements give. Its argument is the cache's size in a Lanepool\PDO, or else it uses
// `new PDO`. Each step has a new loan, and runs twice: the second time a cache has its statements.

// phpcs:disable PSR1.Files.SideEffects -- only this program needs its functions

require __DIR__ . '/statements.inc';

/** What an action gives, or all of its error. */
function attempt(Closure $action): mixed
{
    try {
        return $action();
    } catch (PDOException $error) {
        return [$error->getMessage(), $error->errorInfo];
    }
}

/** Runs each text, and says whether a transaction is open after it. */
function script(PDO $db, string ...$texts): array
{
    return array_map(fn (string $sql): array => [attempt(fn () => run($db, $sql)), $db->inTransaction()], $texts);
}

function again(PDOStatement $statement, mixed ...$parameters): mixed
{
    return attempt(fn () => [$statement->execute($parameters), $statement->fetchAll(), $statement->rowCount()]);
}

$common = [
    'rows' => fn (PDO $db) => [
        run($db, 'INSERT INTO program VALUES (?, ?)', 3, 'c'), run($db, 'SELECT * FROM program WHERE n > ?', 1),
        run($db, 'SELECT * FROM program WHERE n > ?', 2), run($db, 'DELETE FROM program WHERE n = ?', 3),
    ],
    'errors' => fn (PDO $db) => script(
        $db,
        'SELEC 1',
        "SELECT 'é',\n\t" . str_repeat('1, ', 40) . 'missing FROM program',
        'SELECT * FROM missing',
        "INSERT INTO program VALUES (1, 'twice')",
        'SELECT 1; SELECT 2',
        '-- nothing',
        'SELECT 1',
    ),
    'when an error comes' => function (PDO $db): array {
        $db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);
        $it = $db->prepare('SELECT missing');
        $seen = [$db->errorInfo(), $it ? [$it->execute(), $it->errorInfo(), $it->errorInfo()] : null];
        unset($it);
        return [$seen, $db->errorInfo(), $db->exec('SELEC'), $db->errorInfo()];
    },
    'two statements of one text' => function (PDO $db): array {
        [$a, $b] = array_map($db->prepare(...), array_fill(0, 2, 'SELECT v FROM program WHERE n = ?'));
        $seen = [again($a, 1), again($b, 2), again($a, 2), again($a, 'x'), again($a), again($a, 1, 2)];
        unset($a);
        return [$seen, script($db, ...array_map(fn (int $n): string => "SELECT $n", range(1, 9))), again($b, 1)];
    },
    'a column that is added' => fn (PDO $db) => script(
        $db,
        'SELECT * FROM program',
        'ALTER TABLE program ADD w INT',
        'SELECT * FROM program',
        'ALTER TABLE program DROP w',
        'SELECT * FROM program',
    ),
    'a temporary table in front' => fn (PDO $db) => script(
        $db,
        'SELECT * FROM program',
        'CREATE TEMPORARY TABLE program AS SELECT 7 AS n',
        'SELECT * FROM program',
    ),
    'long parameters and texts' => fn (PDO $db) => array_map(fn (int $size): array => [
        md5(run($db, pick(null, 'SELECT ?::text', 'SELECT ?'), $long = str_repeat('x', $size))[0][0]),
        md5(run($db, "SELECT '$long'")[0][0]),
        md5(json_encode(attempt(fn () => run($db, 'SELECT n FROM program WHERE n = ?', $long)))),
    ], [8100, 70_000, 400_000]),
    'many at once' => function (PDO $db): array {
        $all = array_map(fn (int $n) => $db->query('SELECT ' . $n % 50), range(1, 300));
        $sum = array_sum(array_map(fn (PDOStatement $it): int => (int) $it->fetchColumn(), $all));
        unset($all);
        return [$sum, run($db, 'SELECT 1')];
    },
];

$pgsql = [
    'a failed transaction' => fn (PDO $db) => [
        script($db, 'BEGIN', 'SELECT 1', 'SAVEPOINT a', 'SELECT 1 / 0', 'SELECT 1', 'SELEC', 'ROLLBACK TO a'),
        attempt(fn () => run($db, 'SELECT n FROM program WHERE n = ?', 1)),
        attempt(fn () => run($db, 'SELECT n FROM program WHERE n = ?', 'x')),
        script($db, 'SELECT 1', 'COMMIT', 'SELECT 1'),
    ],
    'a second try' => function (PDO $db): array {
        $it = $db->prepare('SELECT * FROM later WHERE n = ?');
        $seen = [again($it, 1), again($it), $db->beginTransaction(), $db->exec('CREATE TABLE later AS SELECT 1 AS n')];
        return [$seen, again($it, 1), again($it, 2), $db->rollBack(), again($it, 1)];
    },
    'a second try in a failed transaction' => function (PDO $db): array {
        [$it, $never] = [$db->prepare('SELECT 1'), $db->prepare('SELECT missing')];
        $seen = [again($never), script($db, 'BEGIN', 'SELECT 1 / 0'), again($it), $db->rollBack(), again($it)];
        $db->beginTransaction();
        unset($never);
        return [$seen, $db->exec('SET TRANSACTION ISOLATION LEVEL SERIALIZABLE'), $db->commit()];
    },
    'freeing takes a snapshot' => function (PDO $db): array {
        $it = $db->query('SELECT 1');
        $db->beginTransaction();
        unset($it);
        return [attempt(fn () => $db->exec('SET TRANSACTION ISOLATION LEVEL SERIALIZABLE')), $db->rollBack()];
    },
    'a statement that the program has deallocated' => function (PDO $db): array {
        [$it, $other] = [$db->query('SELECT 1'), $db->query('SELECT 2')];
        $seen = [$db->exec('DEALLOCATE ALL'), again($it), script($db, 'BEGIN', 'SELECT 1')];
        unset($other);
        return [$seen, script($db, 'SELECT 1', 'ROLLBACK', 'SELECT 1', 'DISCARD ALL', 'SELECT 1')];
    },
    'a name that is taken' => fn (PDO $db) => [
        $db->exec('PREPARE pdo_stmt_00000001 AS SELECT 7'), run($db, 'SELECT 8'),
    ],
    'named statements' => fn (PDO $db) => script($db, 'SELECT 1', 'EXECUTE a', 'PREPARE a AS SELECT 2', 'EXECUTE a'),
    'a statement that outlives its result type' => function (PDO $db): array {
        $it = $db->prepare('SELECT * FROM program');
        $seen = [again($it), $db->exec('ALTER TABLE program ADD w INT'), run($db, 'SELECT * FROM program')];
        return [$seen, again($it), $db->exec('ALTER TABLE program DROP w'), again($it)];
    },
    'a change that is rolled back' => fn (PDO $db) => array_map(fn (string $sql): array => [
        script($db, $sql), attempt(fn () => run($db, 'SELECT n FROM program WHERE n = ?', '01')),
    ], ['BEGIN', 'ALTER TABLE program ALTER n TYPE text', 'ROLLBACK']),
    'settings' => fn (PDO $db) => array_map(fn (string $sql): array => [
        script($db, $sql, "SELECT '2020-01-02 03:04'::timestamptz, '1/2/2020'::date::text, NULL = NULL"),
    ], [
        'SELECT 1', "SET TimeZone = 'Asia/Tokyo'", "SET DateStyle = 'ISO, DMY'", 'BEGIN', 'SAVEPOINT a',
        'SET LOCAL transform_null_equals = on', 'ROLLBACK TO a',
        "SELECT set_config('transform_null_equals', 'on', true)", 'COMMIT AND CHAIN',
        'SET LOCAL transform_null_equals = on', 'COMMIT', 'RESET ALL',
    ]),
    'the time' => fn (PDO $db) => script($db, 'BEGIN', "SELECT 'now'::timestamptz = now()", 'COMMIT'),
    'rows that are locked and changed' => fn (PDO $db) => script(
        $db,
        'BEGIN ISOLATION LEVEL REPEATABLE READ',
        'SELECT * FROM program ORDER BY n FOR UPDATE',
        'UPDATE program SET v = v RETURNING xmin::text = (txid_current() % 4294967296)::text',
        'WITH gone AS (DELETE FROM program RETURNING n) SELECT sum(n) FROM gone',
        'SELECT name FROM pg_cursors',
        'RELEASE lanepool_cache',
        'ROLLBACK',
    ),
    'outside a transaction' => fn (PDO $db) => script($db, 'SELECT 1', 'VACUUM program', 'SELECT 1'),
    'a scrollable cursor' => function (PDO $db): array {
        run($db, 'SELECT 1');
        $it = $db->prepare('SELECT n FROM program ORDER BY n', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
        $it->execute();
        $fetch = fn (int $which): array => $it->fetch(PDO::FETCH_NUM, $which);
        return [$fetch(PDO::FETCH_ORI_LAST), run($db, 'SELECT 1'), $fetch(PDO::FETCH_ORI_PRIOR)];
    },
    'COPY' => fn (PDO $db) => [
        script($db, 'BEGIN', 'SELECT 1'),
        @$db->pgsqlCopyFromArray('program', ["8\t" . str_repeat('y', 90_000), "9\tz"]),
        run($db, 'SELECT 1'), md5(implode(@$db->pgsqlCopyToArray('program'))),
        attempt(fn () => @$db->pgsqlCopyFromArray('program', array_fill(0, 9000, "x\ty"))), script($db, 'ROLLBACK'),
    ],
    'large objects' => function (PDO $db): array {
        script($db, 'BEGIN', 'SELECT 1');
        fwrite($stream = @$db->pgsqlLOBOpen($id = @$db->pgsqlLOBCreate(), 'w'), 'large');
        return [run($db, "SELECT convert_from(lo_get(?), 'UTF8')", $id), fclose($stream), $db->rollBack()];
    },
    'a timeout' => fn (PDO $db) => script($db, 'SET statement_timeout = 200', 'SELECT pg_sleep(30)', 'SELECT 1'),
    'notices' => function (PDO $db): array {
        $notices = [];
        PHP_VERSION_ID >= 80400 && $db->setNoticeCallback(function (string $text) use (&$notices): void {
            $notices[] = $text;
        });
        $long = 'SELECT 1 AS ' . str_repeat('a', 70);
        return [script($db, $long, $long, "DO 'BEGIN RAISE NOTICE ''hello''; END'", 'COMMIT'), $notices];
    },
    'rows one at a time' => function (PDO $db): array {
        $lazy = fn (string $sql): PDOStatement => $db->prepare($sql, [PDO::ATTR_PREFETCH => false]);
        [$it, $wrong] = [$lazy('SELECT generate_series(1, 3)'), $lazy('SELECT missing')];
        return [again($it), again($wrong), again($it), again($wrong), run($db, 'SELECT 1')];
    },
    'notifications' => fn (PDO $db) => [
        script($db, 'LISTEN program', 'NOTIFY program', 'SELECT 1'), @$db->pgsqlGetNotify(PDO::FETCH_NUM)[0],
    ],
    'what is too long to hold back' => fn (PDO $db) => [
        md5(run($db, 'SELECT ?::text', $long = str_repeat('x', 3_000_000))[0][0]),
        md5(json_encode(attempt(fn () => run($db, 'SELECT ?::int', $long)))),
        md5(json_encode(attempt(fn () => run($db, 'SELECT missing, ?', $long)))),
        md5(json_encode(script($db, "SELECT '$long'", "SELECT missing, '$long'", 'SELECT 1'))),
    ],
    'a statement that copies' => function (PDO $db): array {
        $it = $db->query('SELECT 1');
        return [script($db, 'COPY program TO STDOUT', 'COPY program FROM STDIN', 'SELECT 1'), again($it)];
    },
];

$mysql = [
    'settings' => fn (PDO $db) => array_map(fn (string $sql): array => [
        $db->exec($sql), script($db, "SELECT 'a' || 'b', HEX('é'), COLLATION('a'), COUNT(*) FROM program"),
    ], ['DO 1', "SET sql_mode = 'PIPES_AS_CONCAT'", 'SET NAMES latin1', 'USE mysql']),
    'a setting that was prepared earlier' => function (PDO $db): array {
        $set = $db->prepare("SET sql_mode = 'PIPES_AS_CONCAT'");
        return [run($db, "SELECT 'a' || 'b'"), $set->execute(), run($db, "SELECT 'a' || 'b'")];
    },
    'counts and warnings' => fn (PDO $db) => script($db, ...array_merge(...array_fill(0, 2, [
        'BEGIN', "UPDATE program SET v = 'x'", 'SELECT ROW_COUNT()', "SELECT 1 + 'a'", 'SHOW WARNINGS',
        'SELECT n FROM program', 'SHOW WARNINGS', 'SELECT FOUND_ROWS()', 'ROLLBACK',
    ]))),
    'types' => fn (PDO $db) => array_map(function (array $parameter) use ($db): array {
        $it = $db->prepare('SELECT ?');
        $it->bindValue(1, ...$parameter);
        return [$it->execute(), $it->fetchAll(PDO::FETCH_NUM)];
    }, [['a'], [1, PDO::PARAM_INT], [fopen('data:,long', 'r'), PDO::PARAM_LOB], [null], ['b']]),
];

onEachLink(function () use ($argv, $common, $pgsql, $mysql): void {
    $connect = fn (): PDO => match (true) {
        isset($argv[1]) => caching((int) $argv[1]),
        PHP_VERSION_ID >= 80400 => PDO::connect(linkDsn(), options: NATIVE + linkOptions()),
        default => pdo(NATIVE),
    };
    $db = $connect();
    $db->exec('DROP TABLE IF EXISTS program');
    $db->exec('CREATE TABLE program (n INT PRIMARY KEY, v TEXT)');
    $db->exec("INSERT INTO program VALUES (1, 'a'), (2, 'b')");
    foreach ($common + pick(null, $pgsql, $mysql) as $name => $step) {
        foreach ([1, 2] as $turn) {
            if ($db instanceof Lanepool\PDO) {
                $db->release();
                $db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
            } else {
                $db = null;
                $db = $connect();
            }
            echo driver(), ", $name, $turn: ", json_encode($step($db), JSON_THROW_ON_ERROR), "\n";
        }
    }
});
