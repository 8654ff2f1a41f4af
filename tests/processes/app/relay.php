<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/../support/autoload.php';

for ($hole = new BlackHole(); $line = fgets(STDIN); $hole->relay()) {
    $words = json_decode($line, true);
    Reply::with(fn (): mixed => $hole->{$words[0]}(...array_slice($words, 1)));
}
