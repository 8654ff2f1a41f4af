--TEST--
Lanepool\closeAll() closes every pool that exists, and no later one
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$idle = loudPool();
$idle->acquire();
$named = new OxPHP\Shared\Pool(numbered(), announceDestroy(...), name: 'db');
$handle = $named->acquire();

Lanepool\closeAll();
echo "closed\n";
attempt($idle->acquire(...));
attempt($named->tryAcquire(...));
$handle->release();
Lanepool\closeAll();

echo capacity(new OxPHP\Shared\Pool(numbered(), maxSize: 3, name: 'db')), "\n";
?>
--EXPECTF--
destroy 1
closed
OxPHP\Shared\ClosedException: Pool %s is closed
OxPHP\Shared\ClosedException: Pool %s is closed
destroy 1
3
