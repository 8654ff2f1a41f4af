<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/../support/autoload.php';

$borrower = new Borrower();
while ($line = fgets(STDIN)) {
    $words = json_decode($line, true);
    Reply::with(fn (): mixed => $borrower->{$words[0]}(...array_slice($words, 1)));
}
