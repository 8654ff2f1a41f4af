--TEST--
One broad script sees the same on plain PDO and on ours
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

class Row
{
    public $id;
    public $v;

    public function __construct(public $tag = null)
    {
    }
}

class Tagged extends PDOStatement
{
    protected function __construct(public string $tag)
    {
    }
}

function steps(PDO $db, string $t): Generator
{
    $all = "SELECT id, v FROM $t ORDER BY id";
    yield fn () => $db->getAttribute(PDO::ATTR_DRIVER_NAME);
    yield fn () => insert($db, 'a');
    yield fn () => $db->lastInsertId();
    yield fn () => [$db->prepare("INSERT INTO $t (v) VALUES (?)")->execute(['']), $db->lastInsertId()];
    yield fn () => [$db->prepare(query: "INSERT INTO $t (v) VALUES (:v)")->execute(['v' => null])];
    yield fn () => $db->lastInsertId(pick(null, "{$t}_id_seq", null));
    yield fn () => [values($db), $db->lastInsertId()];
    yield fn () => [$db->exec("UPDATE $t SET b = NULL"), $db->lastInsertId()];
    yield fn () => one($db, pick('SELECT last_insert_rowid()', 'SELECT lastval()', 'SELECT LAST_INSERT_ID()'));
    yield fn () => [$db->quote("it's \\"), $db->quote('1', PDO::PARAM_INT)];
    foreach (['ASSOC', 'NUM', 'BOTH', 'OBJ', 'NAMED', 'KEY_PAIR'] as $mode) {
        yield fn () => $db->query($all, constant("PDO::FETCH_$mode"))->fetchAll();
    }
    yield fn () => $db->query($all, PDO::FETCH_COLUMN, 1)->fetchAll();
    yield fn () => $db->query($all, PDO::FETCH_CLASS, Row::class, ['x'])->fetchAll();
    yield fn () => $db->query($all, PDO::FETCH_INTO, new Row())->fetch();
    yield fn () => $db->query($all, fetchMode: PDO::FETCH_LAZY)->fetch()->v;
    yield fn () => $db->query($all)->fetchAll(PDO::FETCH_FUNC, fn ($id, $v) => "$id$v");
    yield fn () => $db->query($all)->fetchAll(PDO::FETCH_GROUP | PDO::FETCH_ASSOC);
    yield fn () => [iterator_to_array($db->query($all)), $db->query($all)->fetchObject(Row::class)];
    yield fn () => [$db->query($all)->getColumnMeta(1)['name'], $db->query($all)->columnCount()];
    yield function () use ($db, $t) {
        $statement = $db->prepare("SELECT v FROM $t WHERE id = ?", [PDO::ATTR_CURSOR => pick(0, 1, 0)]);
        $statement->bindParam(1, $id, PDO::PARAM_INT);
        $id = 1;
        $statement->execute();
        $statement->bindColumn(1, $v);
        return [$statement->fetch(PDO::FETCH_BOUND), $v, $statement->closeCursor(), $statement->queryString];
    };
    foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
        yield fn () => $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
        yield fn () => $db->exec('SELEC 1');
        yield fn () => $db->inTransaction();
        yield fn () => $db->commit();
        yield fn () => $db->beginTransaction();
        yield fn () => $db->beginTransaction();
        yield fn () => $db->query('SELECT * FROM missing');
        yield fn () => $db->inTransaction();
        yield fn () => $db->rollBack();
        yield fn () => $db->rollBack();
        yield fn () => $db->query("INSERT INTO $t (id) VALUES (1)");
        yield fn () => $db->lastInsertId();
        yield fn () => [($s = $db->prepare("INSERT INTO $t (id) VALUES (?)"))->execute([1]), $s->errorInfo()];
        yield fn () => $db->prepare('SELECT ?')->execute([1, 2]);
        yield fn () => $db->getAttribute(12345);
        yield fn () => $db->setAttribute(12345, 1);
        yield fn () => $db->exec('');
        yield fn () => $db->prepare('');
        yield fn () => $db->query('');
        yield fn () => $db->query($all, 999);
    }
    yield fn () => [$db->beginTransaction(), insert($db, 'c'), $db->lastInsertId(), $db->commit(), $db->lastInsertId()];
    yield fn () => [$db->exec('BEGIN'), insert($db, 'd'), $db->inTransaction(), $db->exec('ROLLBACK'), values($db)];
    $attributes = [
        [PDO::ATTR_CASE, PDO::CASE_UPPER], [PDO::ATTR_CASE, 99], [PDO::ATTR_ERRMODE, 'x'],
        [PDO::ATTR_ORACLE_NULLS, PDO::NULL_TO_STRING], [PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_OBJ],
        [PDO::ATTR_EMULATE_PREPARES, true], [PDO::ATTR_EMULATE_PREPARES, false], [PDO::ATTR_TIMEOUT, 5],
        [PDO::ATTR_AUTOCOMMIT, true], [PDO::ATTR_STATEMENT_CLASS, [Row::class]],
        [PDO::ATTR_STATEMENT_CLASS, [Tagged::class, ['mine']]], [PDO::ATTR_PERSISTENT, false],
    ];
    foreach ($attributes as [$attribute, $value]) {
        yield fn () => $db->setAttribute($attribute, $value);
        yield fn () => $db->getAttribute($attribute);
        yield fn () => [get_object_vars($s = $db->query($all)), $s::class, $s->fetchAll()];
    }
    yield fn () => [$db->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true), $db->query($all)->fetchAll()];
    yield fn () => $db->prepare($all, [PDO::ATTR_STATEMENT_CLASS => [Tagged::class, ['own']]])->tag;
    foreach ([PDO::ATTR_SERVER_VERSION, PDO::ATTR_CLIENT_VERSION, PDO::ATTR_CONNECTION_STATUS] as $attribute) {
        yield fn () => $db->getAttribute($attribute);
    }
    yield function () use ($db, $t) {
        $statement = $db->prepare("UPDATE $t SET b = ? WHERE id = 1");
        $statement->bindValue(1, fopen('data:;base64,AP8A', 'r'), PDO::PARAM_LOB);
        $statement->execute();
        $read = one($db, "SELECT b FROM $t WHERE id = 1");
        return [$statement->rowCount(), bin2hex(is_string($read) ? $read : stream_get_contents($read))];
    };
    yield fn () => $db::getAvailableDrivers();
    yield from (driver() . 'Steps')($db, $t);
}

function sqliteSteps(PDO $db, string $t): Generator
{
    yield fn () => [$db->sqliteCreateFunction('twice', fn ($x) => 2 * $x, 1), one($db, 'SELECT twice(2)')];
    yield fn () => $db->sqliteCreateAggregate('rows', fn ($sum, $n) => $sum + 1, fn ($sum) => $sum);
    yield fn () => $db->sqliteCreateCollation('back', fn ($a, $b) => strcmp($b, $a));
    yield fn () => [one($db, "SELECT \"rows\"(v) FROM $t"), one($db, "SELECT v FROM $t ORDER BY v COLLATE back")];
    yield fn () => $db->sqliteCreateFunction('bad', 'no such function');
}

function pgsqlSteps(PDO $db, string $t): Generator
{
    yield fn () => [$db->pgsqlCopyFromArray($t, ["9\tz\t\\N"]), $db->pgsqlCopyToArray($t)];
    yield fn () => $db->pgsqlCopyToArray('missing');
    yield function () use ($db) {
        $db->beginTransaction();
        $oid = $db->pgsqlLOBCreate();
        fwrite($db->pgsqlLOBOpen($oid, 'w'), 'large');
        return [fread($db->pgsqlLOBOpen($oid, 'r'), 9), $db->pgsqlLOBUnlink($oid), $db->commit()];
    };
    yield fn () => [$db->exec("LISTEN $t; NOTIFY $t"), $db->pgsqlGetNotify(PDO::FETCH_NUM, 30000)[0]];
    yield fn () => $db->pgsqlGetPid() === backend($db);
}

function mysqlSteps(PDO $db, string $t): Generator
{
    yield fn () => $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, true);
    yield fn () => [($s = $db->query('SELECT 1; SELECT 2'))->fetchAll(), $s->nextRowset(), $s->fetchAll()];
    yield fn () => $db->setAttribute(PDO::MYSQL_ATTR_USE_BUFFERED_QUERY, false);
    yield fn () => [($s = $db->query("SELECT v FROM $t"))->fetch(), $db->query('SELECT 1')];
    yield fn () => values($db);
}

function transcript(PDO $db, string $t): array
{
    $lines = [json_encode([$db->errorCode(), $db->errorInfo()])];
    set_error_handler(function (int $level, string $message) use (&$lines): void {
        $lines[] = $message;
    });
    foreach (steps($db, $t) as $step) {
        try {
            $result = $step();
        } catch (Throwable $error) {
            // From PHP 8.4 the PDO behind ours is of the driver's class, which a message may name.
            $result = [$error::class, preg_replace('/^Pdo\\\\\w+::/', 'PDO::', $error->getMessage()), $error->getCode(), $error->errorInfo ?? null];
        }
        $line = (new ReflectionFunction($step))->getStartLine();
        $lines[] = json_encode([$line, $result, $db->errorCode(), $db->errorInfo()], JSON_THROW_ON_ERROR);
    }
    restore_error_handler();
    return $lines;
}

onEach(function (PDO $plain, string $t): void {
    $expected = transcript(new PDO(dsn()), $t);
    freshTable($plain);
    $actual = transcript(pooled(), $t);
    same(count($expected) > 130, true);
    array_map(fn ($ours, $theirs) => same($ours, $theirs), $actual, $expected);

    // The same on a connection that another task has had.
    freshTable($plain);
    $db = pooled(max: 1);
    task(fn () => [$db->exec(set(9)), thrown(fn () => $db->exec('SELEC 2'))]);
    array_map(fn ($ours, $theirs) => same($ours, $theirs), transcript($db, $t), $expected);
});
?>
--EXPECT--
done
