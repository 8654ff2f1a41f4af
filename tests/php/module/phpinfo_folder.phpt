--TEST--
phpinfo() shows the folder in force: the setting, or else the environment's, or else the default
--FILE--
<?php
$folder = function (array $environment, string ...$options): string {
    $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), ...$options, '--ri', 'lanepool'];
    $process = proc_open($command, [1 => ['pipe', 'w']], $pipes, null, $environment + getenv());
    preg_match('/^Folder of host scope => (.*)/m', stream_get_contents($pipes[1]), $row);
    proc_close($process);
    return "$row[1]\n";
};
echo $folder(['LANEPOOL_DIR' => '/from/environment'], '-d', 'lanepool.dir=/from/setting');
echo $folder(['LANEPOOL_DIR' => '/from/environment']);
echo $folder(['LANEPOOL_DIR' => '']);
echo $folder(['LANEPOOL_DIR' => str_repeat('/long', 1000)]);
?>
--EXPECTF--
/from/setting
/from/environment
/dev/shm/lanepool-%d
too long a path
