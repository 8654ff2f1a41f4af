--TEST--
Reset runs on every return, may reject, and leaves an exception in flight alone
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), announceDestroy(...), 1, reset: function (object $resource) use (&$answer): mixed {
    echo "reset {$resource->id}\n";
    return $answer instanceof Throwable ? throw $answer : $answer;
});
foreach ([true, null, 0, false] as $answer) {
    $pool->acquire()->release();
}
$answer = true;
$pool->acquire();
$pool->acquire()->discard();

foreach ([true, new LogicException('dirty')] as $answer) {
    try {
        $pool->with(fn () => throw new RuntimeException('body'));
    } catch (RuntimeException $error) {
        echo $error->getMessage(), ', previous: ', get_debug_type($error->getPrevious()), "\n";
    }
}
show($pool);
?>
--EXPECTF--
reset 1
reset 1
reset 1
reset 1
destroy 1
reset 2
destroy 2
reset 3
body, previous: null
reset 3
Lanepool: the reset callback of pool #%d threw LogicException: dirty in %s
destroy 3
body, previous: null
in use 0, idle 0, waiting 0
