--TEST--
Tasks that use two pooled PDOs in either order fail once at most
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/all.inc';

/** The errors of 6 tasks that each use both objects, once `$together` of them have a connection. */
function crowd(array $objects, int $together): array
{
    $holders = 0;
    $task = function (Lanepool\PDO $first, Lanepool\PDO $second) use (&$holders, $together): void {
        one($first, 'SELECT 1');
        $holders++;
        pauseUntil(function () use (&$holders, $together): bool {
            return $holders >= $together;
        });
        one($second, 'SELECT 2');
    };
    $start = fn (int $it): Fiber => launch(fn () => $task(...($it % 2 ? $objects : array_reverse($objects))));
    return array_values(array_filter(array_map(outcome(...), array_map($start, range(1, 6)))));
}

onEachLink(function (): void {
    $objects = [linked(max: 2), linked(max: 2)];
    $errors = crowd($objects, 4);
    same(array_map(fn (PDOException $it): string => $it->getCode(), $errors), ['08004']);
    foreach ($objects as $db) {
        same(preg_match("/cycle of waits.*#{$db->getPoolStats()['id']}\\b/", $errors[0]->getMessage()), 1);
    }
    same(crowd($objects, 2), []);
}, ['pgsql']);

// A pool that has only seen a nested acquire lets tasks that never nest have all of it again.
onEachLink(function (): void {
    [$outer, $db, $holders] = [linked(), linked(max: 2, timeout: 600), 0];
    outcome(launch(fn () => [one($outer, 'SELECT 1'), one($db, 'SELECT 1')]));
    $task = function () use ($db, &$holders): void {
        one($db, 'SELECT 1');
        $holders++;
        pauseUntil(function () use (&$holders): bool {
            return $holders === 2;
        });
    };
    same(array_map(outcome(...), [launch($task), launch($task)]), [null, null]);
}, ['mysql']);
?>
--EXPECT--
done
done
