--TEST--
The pool, the PDO, a statement and a suspended fiber are dropped in every order
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

function orders(array $items): Generator
{
    $items || yield [];
    foreach ($items as $item) {
        foreach (orders(array_diff($items, [$item])) as $rest) {
            yield [$item, ...$rest];
        }
    }
}

onEach(function (PDO $plain, string $t): void {
    foreach (orders(['pool', 'db', 'statement', 'fiber']) as $order) {
        $held = ['db' => pooled()];
        $held['pool'] = $held['db']->getPool();
        $held['fiber'] = task(function () use (&$held, $t): void {
            $held['db']->beginTransaction();
            $held['statement'] = $held['db']->prepare("INSERT INTO $t (id) VALUES (1)");
            // This would block if an earlier round's transaction were still open.
            $held['statement']->execute();
            Fiber::suspend();
        });
        $weak = WeakReference::create($held['db']);
        foreach ($order as $name) {
            unset($held[$name]);
            gc_collect_cycles();
            isset($held['pool']) && count($held['pool']);
        }
        same([$weak->get(), values($plain)], [null, []]);
    }
});
?>
--EXPECT--
done
