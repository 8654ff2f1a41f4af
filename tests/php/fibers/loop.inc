<?php

declare(strict_types=1);

use Lanepool\Examples\FiberLoop;
use Revolt\EventLoop;

// A timeout that no test reaches.
const LONG_MS = 3_600_000;

function exampleLoop(): FiberLoop
{
    static $loop = new FiberLoop();
    return $loop;
}

/** Has the loop start a task. */
function spawn(Closure $body): void
{
    onRevolt() ? EventLoop::queue($body) : exampleLoop()->spawn($body);
}

/** Starts a fiber now, which belongs to the caller and not to the loop. */
function start(Closure $body): Fiber
{
    $fiber = new Fiber($body);
    $fiber->start();
    return $fiber;
}

/** Runs the loop until nothing keeps it alive. */
function run(): void
{
    onRevolt() ? EventLoop::run() : exampleLoop()->run();
}

/** Suspends the calling task, or the main flow, for one turn of the loop. */
function pause(): void
{
    if (onRevolt()) {
        $suspension = EventLoop::getSuspension();
        EventLoop::defer(static fn () => $suspension->resume());
        $suspension->suspend();
    } else {
        $task = exampleLoop()->currentTask();
        exampleLoop()->resume($task);
        exampleLoop()->suspend($task);
    }
}

/** Keeps the loop turning until `$condition` holds. */
function pauseUntil(Closure $condition): void
{
    $deadline = hrtime(true) + 30_000_000_000;
    while (!$condition()) {
        hrtime(true) < $deadline || throw new RuntimeException('the condition never held');
        usleep(500);
        pause();
    }
}
