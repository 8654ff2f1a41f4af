<?php

declare(strict_types=1);

require __DIR__ . '/../support/autoload.php';
require __DIR__ . '/../FiberLoop.php';
require_once 'Illuminate/Database/autoload.php';
require_once 'Illuminate/Events/autoload.php';
require_once 'Illuminate/Queue/autoload.php';
require_once 'Doctrine/DBAL/autoload.php';

// Loads the adapters as their composer.json says.
spl_autoload_register(function (string $class): void {
    $package = json_decode(file_get_contents(__DIR__ . '/../adapters/composer.json'), true);
    foreach ($package['autoload']['psr-4'] as $prefix => $folder) {
        if (str_starts_with($class, $prefix)) {
            require __DIR__ . "/../adapters/$folder" . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
        }
    }
});
