<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Revolt\EventLoop;

/** The least that a FIFO pool on Revolt can be: no timeouts, hooks, checks or statistics. */
final class FifoPool
{
    private readonly \SplQueue $idle;
    private readonly \SplQueue $waiters;
    private int $size = 0;

    public function __construct(private readonly \Closure $factory, private readonly int $max)
    {
        $this->idle = new \SplQueue();
        $this->waiters = new \SplQueue();
    }

    public function acquire(): mixed
    {
        if (!$this->idle->isEmpty()) {
            return $this->idle->dequeue();
        }
        if ($this->size < $this->max) {
            $this->size++;
            return ($this->factory)();
        }
        $this->waiters->enqueue($suspension = EventLoop::getSuspension());
        return $suspension->suspend();
    }

    public function release(mixed $resource): void
    {
        if ($this->waiters->isEmpty()) {
            $this->idle->enqueue($resource);
        } else {
            $this->waiters->dequeue()->resume($resource);
        }
    }
}
