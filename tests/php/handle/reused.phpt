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

// The collector has this handle down for a destructor when its holder lets go of it.
$holder = new class {
    public $self;
    public $handle;

    public function __destruct()
    {
        $this->handle = null;
    }
};
$weak = WeakReference::create($holder);
$pool = new Pool(fn () => new stdClass(), reset: function () use (&$weak) {
    echo $weak->get() ? "reset among the destructors\n" : "reset among freed objects\n";
});
[$holder->self, $holder->handle] = [$holder, $pool->acquire()];
unset($holder);
gc_collect_cycles();
$weak = WeakReference::create($cycle = new stdClass());
[$cycle->self, $cycle->handle] = [$cycle, $pool->acquire()];
unset($cycle);
gc_collect_cycles();
?>
--EXPECT--
NULL
note freed
array(0) {
}
The handle has been released
NULL
reset among the destructors
reset among the destructors
