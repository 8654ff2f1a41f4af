<?php

declare(strict_types=1);

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/../FiberLoop.php';
require __DIR__ . '/revolt.inc';
require __DIR__ . '/loop.inc';
require __DIR__ . '/AnyPool.inc';
require __DIR__ . '/Dropped.inc';
require __DIR__ . '/Spy.inc';

if (onRevolt()) {
    autoloadRevolt();
    class_exists(Revolt\EventLoop::class);
} else {
    Lanepool\setScheduler(exampleLoop());
}
