<?php

declare(strict_types=1);

namespace Lanepool\Examples;

use Closure;
use Fiber;
use Lanepool\Scheduler;
use OxPHP\Shared\DeadlockException;

/** A minimal event loop, with one fiber for each task. The loop itself stands for the main flow. */
final class FiberLoop implements Scheduler
{
    /** @var array<int, object> the tasks to go on with, oldest first, by object id */
    private array $ready = [];
    /** @var array<int, list<Closure>> by the object id of each task that spawn() made */
    private array $atEnd = [];
    private ?int $timerAt = null;
    private Closure $onTimer;
    private mixed $stream = null;
    private Closure $onReadable;
    private bool $keptAlive = false;

    public function spawn(Closure $body): void
    {
        $this->resume(new Fiber(function () use ($body): void {
            $id = spl_object_id(Fiber::getCurrent());
            $this->atEnd[$id] = [];
            try {
                $body();
            } finally {
                while ($callback = array_shift($this->atEnd[$id])) {
                    $callback();
                }
                unset($this->atEnd[$id]);
            }
        }));
    }

    /** Runs until nothing is left to do (false), or until the main flow is resumed (true). */
    public function run(): bool
    {
        while ($this->ready || $this->keptAlive) {
            $this->poll();
            foreach (array_keys($this->ready) as $id) {
                $task = $this->ready[$id] ?? null;
                unset($this->ready[$id]);
                if ($task === $this) {
                    return true;
                }
                $task?->isStarted() ? $task->resume() : $task?->start();
                unset($task);
            }
        }
        return false;
    }

    public function currentTask(): ?object
    {
        return Fiber::getCurrent() ?? $this;
    }

    public function suspend(object $task): void
    {
        try {
            if ($task !== $this) {
                Fiber::suspend();
            } elseif (!$this->run()) {
                throw new DeadlockException('Nothing is left that could resume the main flow');
            }
        } finally {
            // A task that was thrown into must not be resumed as well.
            unset($this->ready[spl_object_id($task)]);
        }
    }

    public function resume(object $task): void
    {
        $this->ready[spl_object_id($task)] = $task;
    }

    public function setTimer(?int $ms, Closure $callback): void
    {
        $this->timerAt = $ms === null ? null : self::microseconds() + $ms * 1000;
        $this->onTimer = $callback;
    }

    public function watch(mixed $stream, Closure $callback): void
    {
        $this->stream = $stream;
        $this->onReadable = $callback;
    }

    public function keepAlive(bool $keep): void
    {
        $this->keptAlive = $keep;
    }

    public function onTaskEnd(Closure $callback): void
    {
        $id = spl_object_id($this->currentTask());
        if (isset($this->atEnd[$id])) {
            $this->atEnd[$id][] = $callback;
        } else {
            register_shutdown_function($callback);
        }
    }

    /** The callbacks run as tasks, since a pool's hooks may suspend in them. */
    private function poll(): void
    {
        $left = $this->timerAt === null ? null : max(0, $this->timerAt - self::microseconds());
        $wait = $this->ready ? 0 : $left;
        $streams = [$this->stream];
        $none = null;
        // A signal ends the select early, with a warning.
        if ($this->stream && @stream_select($streams, $none, $none, $wait === null ? null : 0, $wait)) {
            $this->spawn($this->onReadable);
        }
        if ($this->timerAt !== null && $this->timerAt <= self::microseconds()) {
            $this->timerAt = null;
            $this->spawn($this->onTimer);
        }
    }

    private static function microseconds(): int
    {
        return intdiv(hrtime(true), 1000);
    }
}
