--TEST--
Every method of a pool whose constructor has not run throws
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

// An autoloader that runs while the constructor checks its arguments can see the object.
spl_autoload_register(function () use (&$pool) {
    $pool = debug_backtrace()[1]['object'];
});
try {
    new Pool('Missing::make');
} catch (TypeError) {
}

$calls = [
    'acquire' => [], 'tryAcquire' => [], 'acquireTimeout' => [1], 'with' => ['is_object'],
    'withTimeout' => ['is_object', 1], 'stats' => [], 'evict' => [], 'id' => [], 'close' => [],
    'invalidate' => [], 'resize' => [1],
];
foreach ($calls as $method => $arguments) {
    try {
        $pool->$method(...$arguments);
    } catch (OxPHP\Shared\UninitializedException $error) {
        echo "$method: {$error->getMessage()}\n";
    }
}

$pool->__construct(numbered(), 'announceDestroy');
$pool->acquire();
$pool = null;
echo "end\n";
?>
--EXPECT--
acquire: The pool's constructor has not run
tryAcquire: The pool's constructor has not run
acquireTimeout: The pool's constructor has not run
with: The pool's constructor has not run
withTimeout: The pool's constructor has not run
stats: The pool's constructor has not run
evict: The pool's constructor has not run
id: The pool's constructor has not run
close: The pool's constructor has not run
invalidate: The pool's constructor has not run
resize: The pool's constructor has not run
destroy 1
end
