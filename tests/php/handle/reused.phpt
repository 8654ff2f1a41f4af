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

class Holder
{
    public $self;

    public function __construct(public $handle, public Closure $atEnd)
    {
        $this->self = $this;
    }

    public function __destruct()
    {
        ($this->atEnd)($this);
    }
}

// The collector has a handle down for its destructor, when that is dropped and another is taken.
$holder = new Holder(null, function ($holder) use ($pool, &$handle) {
    $holder->handle = null;
    $handle = $pool->acquire();
});
gc_collect_cycles();
$holder->handle = $pool->acquire();
unset($holder);
gc_collect_cycles();
$handle->get();
new Holder($handle, fn ($holder) => var_dump($holder->handle->get()::class));
$handle = null;
gc_collect_cycles();
?>
--EXPECT--
NULL
note freed
array(0) {
}
The handle has been released
NULL
string(8) "stdClass"
