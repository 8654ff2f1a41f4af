<?php

declare(strict_types=1);

/** Leaves transactions open in the main flow and in a fiber, on each database, and then ends. */
function endWithOpenTransactions(string $table, string $how): void
{
    foreach (drivers() as $GLOBALS['driver']) {
        $db = new Lanepool\PDO(str_replace(table(), $table, dsn()));
        $open = function () use ($db, $table): void {
            $db->beginTransaction();
            $GLOBALS['held'][] = $db->query("SELECT * FROM $table");
        };
        $GLOBALS['held'][] = $last = task(fn () => [$open(), Fiber::suspend()()]);
        $GLOBALS['held'][] = $db->getPool();
        $open();
        $db->exec("INSERT INTO $table (v) VALUES ('abandoned')");
    }
    $end = fn () => str_starts_with($how, 'exit') ? exit(3) : fatal();
    str_ends_with($how, 'fiber') ? $last->resume($end) : $end();
}
