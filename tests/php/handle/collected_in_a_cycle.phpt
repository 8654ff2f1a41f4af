--TEST--
A collected handle serves its holder's destructor, and gives back an intact resource
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Connection
{
    public int $id = 1;

    public function __destruct()
    {
        echo "connection closed\n";
    }
}

class Holder
{
    public $self;

    public function __construct(public Pool\Handle $handle)
    {
        $this->self = $this;
    }

    public function __destruct()
    {
        echo "holder uses {$this->handle->get()->id}\n";
    }
}

$pool = new Pool(fn () => new Connection());
$handle = $pool->acquire();
$holder = new Holder($handle);
unset($handle, $holder);
gc_collect_cycles();
show($pool);
?>
--EXPECT--
holder uses 1
in use 0, idle 1, waiting 0
connection closed
