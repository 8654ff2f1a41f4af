--TEST--
Every method of this PHP's PDO is overridden, and the constants are clear of its own
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/databases.inc';

foreach ((new ReflectionClass(PDO::class))->getMethods() as $method) {
    $ours = new ReflectionMethod(Lanepool\PDO::class, $method->name);
    if ($ours->class !== Lanepool\PDO::class) {
        echo $method->name, "\n";
    } elseif (array_column($ours->getParameters(), 'name') !== array_column($method->getParameters(), 'name')) {
        echo "$method->name has other parameters\n";
    }
}
onEach(function (): void {
    $theirs = (new ReflectionClass(PDO::class))->getConstants();
    $ours = array_diff_key((new ReflectionClass(Lanepool\PDO::class))->getConstants(), $theirs);
    same([array_intersect($ours, $theirs), max($ours) < 1000], [[], true]);
    $db = pooled();
    same(thrown(fn () => $db->nothing())?->getMessage(), 'Call to undefined method Lanepool\PDO::nothing()');
    same(thrown(fn () => $db->{driver() . 'Nothing'}()) instanceof Error, true);
    same(busy($db), 0);
    same(thrown(fn () => clone $db) instanceof Error, true);
    same(thrown(fn () => $db->__construct(dsn()))?->getMessage(), 'Lanepool\PDO object is already initialized');
    if (method_exists(PDO::class, 'connect')) {
        same(values(Lanepool\PDO::connect(dsn())), []);
    }
});
?>
--EXPECT--
getAvailableDrivers
done
