<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/app/bootstrap.php';

exit((new Runner(array_slice($argv, 1)))->run(glob(__DIR__ . '/cases/*.php')) ? 0 : 1);
