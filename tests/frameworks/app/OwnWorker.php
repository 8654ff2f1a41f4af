<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Illuminate\Queue\Worker;

final class OwnWorker extends Worker
{
}
