--TEST--
A factory's exception reaches the caller unchanged, after one attempt, and uses no budget
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$error = new RuntimeException('refused');
$calls = 0;
$pool = new Pool(function () use (&$error, &$calls) {
    $calls++;
    return $error ? throw $error : new stdClass();
}, maxSize: 2);

foreach ([$pool->acquire(...), $pool->tryAcquire(...), fn () => $pool->with('is_object')] as $call) {
    try {
        $call();
    } catch (Throwable $caught) {
        var_dump($caught === $error && $caught->getPrevious() === null);
    }
}
echo "$calls calls\n";
show($pool);
$error = null;
echo capacity($pool), "\n";
?>
--EXPECT--
bool(true)
bool(true)
bool(true)
3 calls
in use 0, idle 0, waiting 0
2
