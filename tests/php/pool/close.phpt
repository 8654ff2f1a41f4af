--TEST--
close() destroys idle resources now and leased ones on return, and refuses acquires
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$pool = loudPool();
$leased = $pool->acquire();
$pool->acquire();
$pool->close();
echo "closed\n";
$pool->close();

attempt($pool->acquire(...));
attempt($pool->tryAcquire(...));
attempt(fn () => $pool->acquireTimeout(10));
attempt(fn () => $pool->with('is_object'));
attempt(fn () => $pool->withTimeout('is_object', 10));

echo $leased->get()->id, "\n";
$leased->release();
show($pool);
var_dump($pool->evict());
?>
--EXPECTF--
destroy 2
closed
OxPHP\Shared\ClosedException: Pool #%d is closed
OxPHP\Shared\ClosedException: Pool #%d is closed
OxPHP\Shared\ClosedException: Pool #%d is closed
OxPHP\Shared\ClosedException: Pool #%d is closed
OxPHP\Shared\ClosedException: Pool #%d is closed
1
destroy 1
in use 0, idle 0, waiting 0
int(0)
