<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/support/autoload.php';

$missing = array_diff(['mysqli', 'pcntl', 'posix'], get_loaded_extensions());
if ($missing) {
    echo 'SKIPPED: the WordPress tests need these extensions of PHP: ', implode(', ', $missing), ".\n";
    exit;
}
exit((new Runner(array_slice($argv, 1)))->run(glob(__DIR__ . '/cases/*.php')) ? 0 : 1);
