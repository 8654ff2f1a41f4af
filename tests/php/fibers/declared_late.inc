<?php

declare(strict_types=1);

use Revolt\EventLoop;

autoloadRevolt();
$checked = null;
$pool = new Async\Pool(fn (): int => 1, healthcheck: function () use (&$checked): void {
    $checked && EventLoop::cancel($checked);
}, min: 1, max: 1, healthcheckInterval: 5);
$held = $pool->acquire();
try {
    $pool->acquire(2);
} catch (Async\TimeoutException) {
    echo class_exists(EventLoop::class, false) ? "autoloaded\n" : "not autoloaded\n";
}
$pool->release($held);

$checked = EventLoop::delay(30, fn () => throw new Exception('never checked'));
EventLoop::run();
echo "end\n";
