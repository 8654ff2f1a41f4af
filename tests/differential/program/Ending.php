<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

enum Ending: string
{
    case Return = 'return';
    case Throw = 'throw';
    case Release = 'release';
    /** The task's fiber is freed while it is suspended. */
    case Destroy = 'destroy';
    case Exit = 'exit';
    case Fatal = 'fatal';
    case Sigkill = 'sigkill';
}
