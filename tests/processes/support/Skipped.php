<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Exception;

/** This machine cannot run the test. The message says why. */
final class Skipped extends Exception
{
}
