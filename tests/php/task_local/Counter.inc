<?php

declare(strict_types=1);

namespace TaskLocal;

use Closure;
use Fiber;

use function Lanepool\makeTaskLocal;

class Counter
{
    public int $count = 0;
    public mixed $value = null;
    public mixed $latest = 'first';
    public mixed $shared = null;
    private int $depth = 0;

    public function __construct(?Closure $onRelease = null)
    {
        makeTaskLocal($this, ['count' => 0, 'value' => null, 'depth' => 0], ['latest'], $onRelease);
    }

    public static function start(Closure $body): Fiber
    {
        $fiber = new Fiber($body);
        $fiber->start();
        return $fiber;
    }

    public function deepen(): int
    {
        return ++$this->depth;
    }
}
