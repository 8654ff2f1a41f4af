--TEST--
The example in the manual prints what the manual says
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable('the example loop'); ?>
--FILE--
<?php
require __DIR__ . '/revolt.inc';
require __DIR__ . '/../FiberLoop.php';

preg_match('/```php\n([^`]*)```\s*```text\n([^`]*)```/', file_get_contents(__DIR__ . '/../fibers.md'), $blocks);
ob_start();
eval($blocks[1]);
$output = ob_get_clean();
echo $output === $blocks[2] ? "the same\n" : $output;
?>
--EXPECT--
the same
