--TEST--
One invalidate() retires idle resources now and leased ones on return, although they pass validation
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), announceDestroy(...), 2, validate: fn (): bool => true);
$leased = $pool->acquire();
$pool->acquire();
$pool->invalidate();
echo "still leased: {$leased->get()->id}\n";
$pool->acquire();
$leased->release();
echo 'kept: ', $pool->acquire()->get()->id, "\n";
show($pool);
?>
--EXPECT--
destroy 2
still leased: 1
destroy 1
kept: 3
in use 0, idle 1, waiting 0
destroy 3
