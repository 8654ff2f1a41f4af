--TEST--
A pool that an output handler makes is still emptied
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

ob_start(function (string $output) {
    $GLOBALS['pool'] = loudPool();
    $GLOBALS['handle'] = $GLOBALS['pool']->acquire();
    $GLOBALS['pool']->acquire();
    return $output;
});
echo "end\n";
?>
--EXPECTF--
end
destroy %d
destroy %d
