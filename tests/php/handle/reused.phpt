--TEST--
A new handle shows no trace of an earlier one, and a released handle never gets a later lease
--FILE--
<?php
use OxPHP\Shared\Pool;

$pool = new Pool(fn () => new stdClass(), maxSize: 1);

$handle = $pool->acquire();
$handle->release();
$weak = WeakReference::create($handle);
unset($handle);
var_dump($weak->get());

$handle = $pool->acquire();
@$handle->note = new class {
    public function __destruct()
    {
        echo "note freed\n";
    }
};
unset($handle);
var_dump(get_object_vars($pool->acquire()));

$kept = $pool->acquire();
$kept->release();
for ($i = 0; $i < 3; $i++) {
    $pool->acquire()->get();
}
$handle = $pool->acquire();
try {
    $kept->get();
} catch (Exception $e) {
    echo $e->getMessage(), "\n";
}
$kept->release();
var_dump($pool->tryAcquire());
unset($handle);
register_shutdown_function(fn () => var_dump($pool->acquire()->get() === $pool->acquire()->get()));
?>
--EXPECT--
NULL
note freed
array(0) {
}
The handle has been released
NULL
bool(true)
