--TEST--
What a task has set up around a query is neither seen nor changed by another
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

final class Saved
{
    public static Closure $query;

    public function __sleep(): array
    {
        return [(self::$query)(0), []][1];
    }

    public function __wakeup(): void
    {
        (self::$query)(0);
    }
}

onEach(function (): void {
    $db = pooled(max: 3);
    $ask = Saved::$query = fn (int $value, float $wait = 0.01): int
        => (int) one($db, pick(null, "SELECT $value FROM pg_sleep($wait)", "SELECT $value + SLEEP($wait)"));
    $together = fn (Closure $body): array
        => array_map(outcome(...), array_map(fn ($task) => launch(fn () => $body($task)), [1, 2, 3]));

    same($together(function (int $task) use ($ask): array {
        $list = [2, 3, 1];
        usort($list, fn ($a, $b) => $ask($task === 2 ? $b - $a : $a - $b, $task / 50));
        return $list;
    }), [[1, 2, 3], [3, 2, 1], [1, 2, 3]]);

    same($together(function (int $task): array {
        $twice = (object) ['task' => $task];
        [$first, , $second] = unserialize(serialize([$twice, new Saved(), $twice]));
        return [$first === $second, $second->task];
    }), [[true, 1], [true, 2], [true, 3]]);
    same(serialize($object = new stdClass()), serialize($object));

    $render = fn (int $task) => [ob_start(), print "<$task", print $ask($task, $task / 20), ob_get_clean()][3];
    same($together($render), ['<11', '<22', '<33']);
    ob_start();
    same(outcome(launch(fn () => interleaves(fn () => $ask(0)))), true);
    ob_end_clean();

    set_error_handler(fn () => throw new ErrorException((string) $ask(7)));
    same($together(fn () => thrown(fn () => $undefined)?->getMessage()), ['7', '7', '7']);
    set_error_handler(null);
    same(interleaves(fn () => $ask(0)), true);
    [restore_error_handler(), restore_error_handler()];

    spl_autoload_register($loader = fn (string $class) => [$ask(0), class_alias(Saved::class, $class)]);
    same($together(fn () => class_exists('Late' . driver())), [true, true, true]);
    spl_autoload_unregister($loader);

    $outcomes = $together(function (int $task) use ($db, $ask): mixed {
        if ($task !== 2) {
            return $ask(0) ?: thrown(fn () => $db->exec('nonsense')) instanceof PDOException;
        }
        $db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);
        $ask(0, 0.2);
        $db->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
        $db->setAttribute(PDO::ATTR_CASE, PDO::CASE_NATURAL);
        return interleaves(fn () => $ask(0));
    });
    same($outcomes, [true, true, true]);

    // The driver waits for the server to take a long text, before it reads the values.
    $holder = (object) ['value' => str_repeat('A', 300), 'isRunning' => false];
    $task = launch(function () use ($db, $holder): string {
        $statement = $db->prepare(pick(null, 'SELECT ?::text', 'SELECT ?') . str_repeat(' ', 600_000));
        $statement->bindParam(1, $holder->value);
        $holder->isRunning = true;
        return [$statement->execute(), $statement->fetchColumn()][1];
    });
    pauseUntil(fn () => $holder->isRunning);
    $holder->value = null;
    $other = str_repeat('S', 300);
    same(count_chars(outcome($task), 3), 'A');
}, ['pgsql', 'mysql']);
?>
--EXPECT--
done
