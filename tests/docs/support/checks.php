<?php

/* Loaded before each PHP case. */

declare(strict_types=1);

require __DIR__ . '/functions.php';
require __DIR__ . '/Client.php';

set_error_handler(static function (int $level, string $message, string $file, int $line): never {
    throw new ErrorException($message, 0, $level, $file, $line);
});
