--TEST--
At shutdown, a pool and a handle stay usable for later destructors
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Late
{
    public $self;

    public function __construct(private Pool $pool, private Pool\Handle $handle)
    {
        $this->self = $this;
    }

    public function __destruct()
    {
        echo "kept {$this->handle->get()->id}\n";
        $this->pool->with(fn ($resource) => print "new {$resource->id}\n");
    }
}

$pool = loudPool();
$handle = $pool->acquire();
$idle = $pool->acquire();
$late = new Late($pool, $handle);
$idle->release();
register_shutdown_function(fn () => show($pool));
echo "end\n";
?>
--EXPECT--
end
in use 1, idle 1, waiting 0
destroy 2
kept 1
new 3
destroy 3
destroy 1
