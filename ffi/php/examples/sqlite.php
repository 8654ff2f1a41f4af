<?php

/* Pools PDO connections to a temporary SQLite file. Run it with `make demo`. */

declare(strict_types=1);

use OxPHP\Shared\OperationTimeoutException;
use OxPHP\Shared\Pool;

$file = tempnam(sys_get_temp_dir(), 'lanepool');

$pool = new Pool(
    factory: function () use ($file): PDO {
        echo "  opening a connection\n";
        return new PDO("sqlite:$file");
    },
    destroy: function (PDO $db): void {
        echo "  closing a connection\n";
    },
    maxSize: 2,
);

$report = function () use ($pool): void {
    $stats = $pool->stats();
    echo "  in use: {$stats->inUse()}, idle: {$stats->idle()}, limit: {$stats->maxSize()}\n";
};

echo "100 inserts share one connection:\n";
$pool->with(fn (PDO $db): int => $db->exec('CREATE TABLE squares (n INTEGER, square INTEGER)'));
for ($n = 1; $n <= 100; $n++) {
    $pool->with(fn (PDO $db): bool => $db->prepare('INSERT INTO squares VALUES (?, ?)')->execute([$n, $n * $n]));
}
$report();

echo "Two handles at once need a second:\n";
$first = $pool->acquire();
$second = $pool->acquire();
echo '  sum of squares: ', $second->get()->query('SELECT sum(square) FROM squares')->fetchColumn(), "\n";
$report();

echo "A third must wait, and gives up:\n";
try {
    $pool->acquireTimeout(50);
} catch (OperationTimeoutException $error) {
    echo "  {$error->getMessage()}\n";
}

echo "One goes back, and one is discarded:\n";
$first->release();
$second->discard();
$report();

echo "Closing the pool:\n";
$pool->close();
$report();

unlink($file);
