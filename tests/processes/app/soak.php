<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/../support/autoload.php';

$jobs = new SoakJobs();
while ($line = fgets(STDIN)) {
    $words = json_decode($line, true);
    Reply::with(fn (): mixed => $jobs->{$words[0]}(...array_slice($words, 1)));
}
