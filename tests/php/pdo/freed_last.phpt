--TEST--
At the request's end a statement in a transaction may be freed after its pool
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

onEach(function (): void {
    // PHP frees what is left from the highest object number down, and reuses numbers.
    $cycle = new stdClass();
    $cycle->self = $cycle;
    $placeholder = new stdClass();
    $db = pooled();
    $db->beginTransaction();
    unset($placeholder);
    $cycle->statement = $db->prepare('SELECT 1');
    $GLOBALS['cycles'][] = $cycle;
    same(spl_object_id($cycle->statement) < spl_object_id($db->getPool()), true);
});
?>
--EXPECT--
done
