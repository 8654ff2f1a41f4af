<?php

declare(strict_types=1);

// Runs the calling test again, in a PHP that has the client too.
if (!extension_loaded('lanepool_client')) {
    $client = dirname(getenv('LANEPOOL_EXTENSION')) . '/lanepool_client.so';
    $command = [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-d', "extension=$client", get_included_files()[0]];
    $status = proc_close(proc_open($command, [], $pipes));
    exit($status === 0 ? 0 : "status $status\n");
}
