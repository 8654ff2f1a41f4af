<?php

declare(strict_types=1);

namespace Lanepool\Tests;

spl_autoload_register(function (string $class): void {
    $file = substr($class, strlen(__NAMESPACE__) + 1) . '.php';
    foreach ([__DIR__ . "/$file", __DIR__ . "/../app/$file"] as $path) {
        if (str_starts_with($class, __NAMESPACE__ . '\\') && is_file($path)) {
            require $path;
        }
    }
});
