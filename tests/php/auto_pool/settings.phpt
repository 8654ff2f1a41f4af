--TEST--
A bad lanepool.auto_pool setting is named in a warning
--FILE--
<?php
foreach (['auto_pool=4097', 'auto_pool=eight', 'auto_pool_timeout=30s', 'auto_pool=off', 'auto_pool=8'] as $setting) {
    $php = getenv('TEST_PHP_EXECUTABLE') . ' -n -d log_errors=0 -d extension=' . getenv('LANEPOOL_EXTENSION');
    echo trim(shell_exec("$php -d lanepool.$setting -r 'echo (int) ini_get(\"lanepool.auto_pool\");' 2>&1")), "\n";
}
?>
--EXPECTF--
Warning: lanepool.auto_pool must be an integer from 0 to 4096 in Unknown on line 0
0
Warning: lanepool.auto_pool must be an integer from 0 to 4096 in Unknown on line 0
0
Warning: lanepool.auto_pool_timeout must be an integer from 0 to %d in Unknown on line 0
0
0
8
