<?php

/** @generate-class-entries */

namespace Lanepool;

interface Scheduler
{
    /** What stands for the running task in the next two methods, or null if it cannot be suspended. */
    public function currentTask(): ?object;

    /** Suspends the running task until it is resumed. It may return early, or throw. */
    public function suspend(object $task): void;

    /** Has a suspended task go on soon, in the order of these calls. It must not switch to it. */
    public function resume(object $task): void;

    /** Calls `$callback` once, after `$ms`, in place of the last timer. Null only cancels that. */
    public function setTimer(?int $ms, \Closure $callback): void;

    /**
     * Calls `$callback` whenever `$stream` is readable, in place of the last stream. Null only stops that.
     *
     * @param resource|null $stream
     */
    public function watch(mixed $stream, \Closure $callback): void;

    /** Whether the timer and the stream keep the loop running. At first they do not. */
    public function keepAlive(bool $keep): void;

    /** Calls `$callback` when the running task has ended, in any way. */
    public function onTaskEnd(\Closure $callback): void;
}
