<?php

declare(strict_types=1);

use Lanepool\Tests\Client;

is_file(getenv('REVOLT_DIR') . '/src/EventLoop.php') || skip("it needs Revolt: 'composer install', or REVOLT_DIR");
require getenv('CHECKOUT') . '/tests/php/fibers/revolt.inc';
autoloadRevolt();

[$server, $address] = listen();
$jobs = array_map(strval(...), range(1, 30));
$sent = 0;
Client::$afterSend = function () use (&$sent): void {
    $suspension = Revolt\EventLoop::getSuspension();
    Revolt\EventLoop::defer(fn () => $suspension->resume());
    $suspension->suspend();
    $sent++;
};

// EXAMPLE docs/fibers.md: EventLoop::run()

check('jobs, active and idle', [30, 0, 10], [$sent, $pool->activeCount(), $pool->idleCount()]);
