<?php

declare(strict_types=1);

namespace TaskLocal;

use Closure;

/** Prints its destruction, and then runs an action. */
final class Loud
{
    public function __construct(private readonly string $name, private readonly ?Closure $action = null)
    {
    }

    public function __destruct()
    {
        echo "$this->name freed\n";
        $this->action?->__invoke();
    }
}
