<?php

declare(strict_types=1);

namespace Lanepool\Soak;

/** A callback's planned failure, or a cancellation. */
final class Planned extends \Exception
{
}
