--TEST--
exit in the destroy callback at shutdown ends the destructors, as in __destruct
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$pool = new Pool(numbered(), fn () => exit("exit\n"), 2);
capacity($pool);
echo "end\n";
?>
--EXPECT--
end
exit
