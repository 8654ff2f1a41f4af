--TEST--
A fiber that is destroyed or thrown into inside a callback loses no permit
--INI--
log_errors=1
error_log=
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

foreach (['factory', 'body', 'destroy'] as $where) {
    foreach (['destroyed', 'thrown into'] as $how) {
        $pause = fn (string $at) => $at === $where && Fiber::getCurrent() ? Fiber::suspend() : null;
        $pool = new Pool(function () use ($pause) {
            $pause('factory');
            return new stdClass();
        }, fn () => $pause('destroy'), 2);

        $fiber = new Fiber(function () use ($pool, $pause) {
            try {
                $pool->with(fn () => $pause('body'));
                $pool->evict();
                echo 'went on, ';
            } catch (RuntimeException) {
                echo 'caught, ';
            } finally {
                echo 'finally, ';
            }
        });
        $fiber->start();
        echo "$how in $where: ";
        if ($how === 'thrown into') {
            $fiber->throw(new RuntimeException('stop'));
        }
        $fiber = null;
        echo capacity($pool), " free\n";
    }
}
?>
--EXPECTF--
destroyed in factory: finally, 2 free
thrown into in factory: caught, finally, 2 free
destroyed in body: finally, 2 free
thrown into in body: caught, finally, 2 free
destroyed in destroy: finally, 2 free
thrown into in destroy: Lanepool: the destroy callback of pool #%d threw RuntimeException: stop in %s
went on, finally, 2 free
