<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use ErrorException;

// The arguments are the number of this shard, and a folder for SQLite's files.

require __DIR__ . '/autoload.php';

if (!extension_loaded('pcntl') || !extension_loaded('posix')) {
    echo "SKIPPED: the differential tests need PHP's pcntl and posix extensions.\n";
    exit;
}
set_error_handler(function (int $level, string $message, string $file, int $line): bool {
    return error_reporting() & $level ? throw new ErrorException($message, 0, $level, $file, $line) : true;
});
// An exit runs the destructors, which end the processes.
pcntl_async_signals(true);
foreach ([SIGINT, SIGTERM, SIGHUP] as $signal) {
    pcntl_signal($signal, fn () => exit(1));
}
try {
    exit((new Suite(new Options(), (int) $argv[1], $argv[2]))->run() ? 0 : 1);
} catch (\Throwable $failure) {
    echo "FAILED: $failure\n";
    exit(1);
}
