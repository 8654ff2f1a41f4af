--TEST--
At the request's end a health check may follow the end of its pool's object
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (): void {
    // PHP frees what is in an array only after the last destructor. Valgrind sees any later use.
    $db = $GLOBALS['kept'][] = pooled(scope: Lanepool\Scope::Host, name: driver(), healthcheck_interval: 10);
    backend($db);
    $db->release();
    same($db->getPoolStats()['idle'], 1);
}, ['pgsql', 'mysql']);

// The checks become due, and no later call runs them.
usleep(100_000);
?>
--EXPECT--
done
