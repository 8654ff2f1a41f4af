<?php

declare(strict_types=1);

namespace Fibers;

use Closure;

/** Runs an action in its destructor. */
final class Dropped
{
    private ?self $cycle = null;

    public function __construct(private readonly Closure $action)
    {
    }

    public static function now(Closure $action): void
    {
        new self($action);
    }

    public static function byCollector(Closure $action): void
    {
        $object = new self($action);
        $object->cycle = $object;
        unset($object);
        gc_collect_cycles();
    }

    public function __destruct()
    {
        ($this->action)();
    }
}
