--TEST--
A script that uses many logins keeps few of their pools
--INI--
lanepool.auto_pool=1
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

$descriptors = fn (): int => count(scandir('/proc/self/fd'));
onEachLink(function () use ($descriptors): void {
    $counts = [];
    for ($login = 0; $login < 200 && !$GLOBALS['hasTls']; $login++) {
        same(complaint(fn () => pdo([], ";port=1;dbname=other$login")) !== '', true);
        $counts[] = $descriptors();
    }
    // The descriptors of the last few budgets may be about to go.
    $counts && same(end($counts) - $counts[100] < 100, true);
});
?>
--EXPECT--
done
