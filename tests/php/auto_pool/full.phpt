--TEST--
A full pool is the driver's usual error, and a broken or unreachable handle frees its permit
--INI--
lanepool.auto_pool=2
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

onEachLink(function (): void {
    $held = [pdo(), pdo()];
    $error = thrown(pdo(...));
    same([$error::class, $error->errorInfo[0], $error->getCode()], [PDOException::class, ...pick(null, ['08006', 7], ['08004', 1040])]);
    $reason = 'lanepool.auto_pool: This script has all 2 connections of pool "' . driver() . '://lanepool@127.0.0.1:';
    same([str_contains($error->getMessage(), $reason), str_contains($error->getMessage(), part('password'))], [true, false]);

    kill(admin(), (int) session($held[0]));
    same([complaint(fn () => session($held[0])) !== '', stats('in_use')], [true, 1]);

    $held = null;
    $held = [native(), native()];
    same(str_contains(complaint(native(...)), $reason), true);
    driver() === 'mysql' ? same(mysqli_connect_errno(), 1040) : array_map(pg_close(...), $held);
    $held = null;

    for ($cycles = 0; $cycles < 5; $cycles++) {
        $cycle = (object) ['db' => pdo()];
        $cycle->self = $cycle;
        unset($cycle);
    }
    gc_collect_cycles();

    // A failed login is the driver's own error, and takes no permit.
    $wrong = fn () => new PDO(str_replace(part('password'), 'wrong', linkDsn()), options: linkOptions());
    same([preg_match('/password authentication failed|Access denied/', complaint($wrong)), stats('in_use')], [1, 0]);
});
?>
--EXPECT--
done
