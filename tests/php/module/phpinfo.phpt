--TEST--
phpinfo() gives the versions, and says who provides the API
--FILE--
<?php
(new ReflectionExtension('lanepool'))->info();
?>
--EXPECTF--
lanepool

Version => %d.%d.%d
Engine ABI => 1
OxPHP\Shared\Pool => enabled
Async\Pool => enabled
Lanepool\PDO => enabled
Folder of host scope => /%s/pools

Directive => Local Value => Master Value
lanepool.dir => no value => no value
