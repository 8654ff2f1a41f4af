--TEST--
A handle of auto_pool blocks under a scheduler, as a plain one does
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--INI--
lanepool.auto_pool=1
--FILE--
<?php
require __DIR__ . '/all.inc';

onEachLink(function (): void {
    // This installs the hooks that a suspension needs.
    same(interleaves(fn () => one(linked(), nap())), true);
    foreach ([pdo(...), native(...)] as $connect) {
        $sessions = [];
        foreach ([1, 2] as $loan) {
            same(interleaves(function () use ($connect, &$sessions): void {
                ask($handle = $connect(), nap());
                $sessions[] = session($handle);
                $handle instanceof PgSql\Connection && pg_close($handle);
            }), false);
        }
        same($sessions[0], $sessions[1]);
    }
});
?>
--EXPECT--
done
