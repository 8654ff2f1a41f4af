<?php

declare(strict_types=1);

namespace Fibers;

use Closure;
use Exception;
use Lanepool\Scheduler;

/** A scheduler that records its calls, and passes them on to the example loop. */
final class Spy implements Scheduler
{
    public array $calls = [];
    public ?string $failing = null;
    public bool $hasTask = true;
    /** @var array<string, Closure> what to do in the next call of a method */
    public array $once = [];

    public function currentTask(): ?object
    {
        return $this->hasTask ? $this->forward(__FUNCTION__) : null;
    }

    public function suspend(object $task): void
    {
        $this->forward(__FUNCTION__, $task);
    }

    public function resume(object $task): void
    {
        $this->forward(__FUNCTION__, $task);
    }

    public function setTimer(?int $ms, Closure $callback): void
    {
        $this->forward(__FUNCTION__, $ms, $callback);
    }

    public function watch(mixed $stream, Closure $callback): void
    {
        $this->forward(__FUNCTION__, $stream, $callback);
    }

    public function keepAlive(bool $keep): void
    {
        $this->forward(__FUNCTION__, $keep);
    }

    public function onTaskEnd(Closure $callback): void
    {
        $this->forward(__FUNCTION__, $callback);
    }

    private function forward(string $method, mixed ...$arguments): mixed
    {
        $this->calls[] = $method;
        if ($this->failing === $method) {
            $this->failing = null;
            throw new Exception("$method failed");
        }
        if ($action = $this->once[$method] ?? null) {
            unset($this->once[$method]);
            $action();
        }
        return exampleLoop()->$method(...$arguments);
    }
}
