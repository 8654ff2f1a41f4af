<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// Each file in cases/ returns its tests by name. A test may return a line of figures.

require __DIR__ . '/support/autoload.php';

if (!extension_loaded('pcntl') || !extension_loaded('posix')) {
    echo "SKIPPED: the tests between processes need PHP's pcntl and posix extensions.\n";
    exit;
}
exit((new Runner(array_slice($argv, 1)))->run(glob(__DIR__ . '/cases/*.php')) ? 0 : 1);
