--TEST--
While the factory fails, each acquire tries once and gets the cause; then the pool recovers alone
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$up = true;
$attempts = 0;
$pool = new Pool(function () use (&$up, &$attempts): object {
    $attempts++;
    Fiber::getCurrent() && Fiber::suspend();
    return $up ? new stdClass() : throw new RuntimeException('refused');
}, maxSize: 4, validate: function () use (&$up): bool {
    return $up;
});
echo capacity($pool), " before\n";

$up = false;
$attempts = 0;
$causes = [];
for ($round = 0; $round < 50; $round++) {
    $callers = array_map(fn () => new Fiber($pool->acquire(...)), range(1, 4));
    array_map(fn (Fiber $caller) => $caller->start(), $callers);
    foreach ($callers as $caller) {
        try {
            $caller->resume();
        } catch (RuntimeException $error) {
            $causes[] = $error->getMessage();
        }
    }
}
echo "$attempts attempts, ", json_encode(array_count_values($causes)), "\n";
show($pool);
$up = true;
echo capacity($pool), " after\n";
?>
--EXPECT--
4 before
200 attempts, {"refused":200}
in use 0, idle 0, waiting 0
4 after
