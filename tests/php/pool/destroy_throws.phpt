--TEST--
An exception from the destroy callback is logged, and one in flight is untouched
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

set_error_handler(fn () => print "the error handler ran\n");
function throwingPool(): Pool
{
    return new Pool(numbered(), fn ($resource) => throw new RuntimeException("no {$resource->id}"), 1);
}

$pool = throwingPool();
$pool->acquire()->discard();
$pool->acquire();
var_dump($pool->evict());
echo capacity($pool), "\n";

echo "in flight from a body:\n";
$error = new LogicException('in flight');
try {
    $pool->with(function () use ($pool, $error) {
        $pool->close();
        throw $error;
    });
} catch (Throwable $caught) {
    var_dump($caught === $error, $caught->getPrevious());
}

echo "in flight while a frame unwinds:\n";
function unwind(Throwable $error): void
{
    $handle = throwingPool()->acquire();
    throw $error;
}
try {
    unwind($error);
} catch (Throwable $caught) {
    var_dump($caught === $error, $caught->getPrevious());
}

echo "at shutdown:\n";
$first = throwingPool();
$first->acquire();
$second = throwingPool();
$second->acquire();
?>
--EXPECTF--
Lanepool: the destroy callback of pool #%d threw RuntimeException: no 1 in %sdestroy_throws.php:%d
Lanepool: the destroy callback of pool #%d threw RuntimeException: no 2 in %s
int(1)
1
in flight from a body:
Lanepool: the destroy callback of pool #%d threw RuntimeException: no 3 in %s
bool(true)
NULL
in flight while a frame unwinds:
Lanepool: the destroy callback of pool #%d threw RuntimeException: no 1 in %s
bool(true)
NULL
at shutdown:
Lanepool: the destroy callback of pool #%d threw RuntimeException: no 1 in %s
Lanepool: the destroy callback of pool #%d threw RuntimeException: no 1 in %s
