<?php

declare(strict_types=1);

/** tests/php/run copies this folder, and the copy's name chooses the loop. */
function onRevolt(): bool
{
    return basename(__DIR__) === 'fibers-revolt';
}

/** For a SKIPIF section. A test that is about one loop says which. */
function skipUnlessRunnable(?string $only = null): void
{
    if ($only !== null && ($only === 'Revolt') !== onRevolt()) {
        echo "skip this case is for $only only";
    } elseif (onRevolt() && !is_file(getenv('REVOLT_DIR') . '/src/EventLoop.php')) {
        echo "skip Revolt is not installed: run 'composer install', or set REVOLT_DIR";
    }
}

function autoloadRevolt(): void
{
    spl_autoload_register(static function (string $class): void {
        if (str_starts_with($class, 'Revolt\\')) {
            require getenv('REVOLT_DIR') . '/src' . strtr(substr($class, strlen('Revolt')), '\\', '/') . '.php';
        }
    });
}
