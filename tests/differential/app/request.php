<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

require __DIR__ . '/../autoload.php';

Host::serve(json_decode($_SERVER['JOB'])->address);
