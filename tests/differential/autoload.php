<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

require __DIR__ . '/support/autoload.php';
require __DIR__ . '/FiberLoop.php';

spl_autoload_register(function (string $class): void {
    foreach (['app', 'program', 'databases', 'harness'] as $folder) {
        $path = __DIR__ . "/$folder/" . substr($class, strlen(__NAMESPACE__) + 1) . '.php';
        if (str_starts_with($class, __NAMESPACE__ . '\\') && is_file($path)) {
            require $path;
        }
    }
});
