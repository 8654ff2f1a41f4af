<?php

declare(strict_types=1);

namespace Lanepool\Perf;

final class PlainHandle
{
    public function __construct(private PlainPool $pool, private ?object $resource)
    {
    }

    public function get(): object
    {
        return $this->resource ?? throw new \RuntimeException('The handle has been released');
    }

    public function release(): void
    {
        if ($this->resource !== null) {
            $this->pool->put($this->resource);
            $this->resource = null;
        }
    }

    public function __destruct()
    {
        if ($this->resource !== null) {
            $this->release();
        }
    }
}
