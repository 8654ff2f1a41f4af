<?php

declare(strict_types=1);

namespace Lanepool\Perf;

/** The least that a pool with this API does in PHP. It cannot wait, and counts nothing. */
final class PlainPool
{
    /** @var list<object> */
    private array $idle = [];
    private int $size = 0;

    public function __construct(private readonly \Closure $factory, private readonly int $maxSize)
    {
    }

    public function acquire(): PlainHandle
    {
        return new PlainHandle($this, \array_pop($this->idle) ?? $this->create());
    }

    public function with(callable $body): mixed
    {
        $resource = \array_pop($this->idle) ?? $this->create();
        try {
            return $body($resource);
        } finally {
            $this->idle[] = $resource;
        }
    }

    public function put(object $resource): void
    {
        $this->idle[] = $resource;
    }

    private function create(): object
    {
        if ($this->size >= $this->maxSize) {
            throw new \RuntimeException('The pool is full');
        }
        $resource = ($this->factory)();
        $this->size++;
        return $resource;
    }
}
