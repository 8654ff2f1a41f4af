--TEST--
A handle made by `new`, or by a subclass, is stale and harmless
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Custom extends Pool\Handle
{
    public $self;

    public function __destruct()
    {
        echo "__destruct\n";
    }
}

$handle = new Pool\Handle();
attempt($handle->get(...));
$handle->release();
$handle->discard();

$custom = new Custom();
$custom->self = $custom;
$custom->release();
unset($custom);
gc_collect_cycles();
echo "end\n";
?>
--EXPECT--
OxPHP\Shared\StaleHandleException: The handle did not come from a pool
__destruct
end
