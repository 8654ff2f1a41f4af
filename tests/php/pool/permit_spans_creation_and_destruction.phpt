--TEST--
A resource counts as in use from before it is made until it has been freed
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Connection
{
    public function __destruct()
    {
        echo '__destruct: ';
        show($GLOBALS['pool']);
        var_dump($GLOBALS['pool']->tryAcquire());
        throw new RuntimeException('late');
    }
}

$pool = new Pool(function () {
    echo 'factory: ';
    show($GLOBALS['pool']);
    return new Connection();
}, function () {
    echo 'destroy: ';
    show($GLOBALS['pool']);
}, 1);
$pool->acquire()->discard();
show($pool);
?>
--EXPECTF--
factory: in use 1, idle 0, waiting 0
destroy: in use 1, idle 0, waiting 0
__destruct: in use 1, idle 0, waiting 0
NULL
Lanepool: the destructor of a resource of pool #%d threw RuntimeException: late in %s
in use 0, idle 0, waiting 0
