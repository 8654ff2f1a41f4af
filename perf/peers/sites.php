<?php

// Starts sites for src/fpm.rs, and keeps them until its input ends. It reads
// `setup prepares workers budget` on a line, and answers with the socket and the script.

declare(strict_types=1);

require __DIR__ . '/../../tests/processes/support/autoload.php';
require __DIR__ . '/PgBouncer.php';
require __DIR__ . '/Site.php';

$sites = [];
while (($line = fgets(STDIN)) !== false) {
    [$setup, $prepares, $workers, $budget] = explode(' ', $line);
    $sites[] = $site = new Lanepool\Perf\Site($setup, $prepares, (int) $workers, (int) $budget);
    echo "$site->socket $site->script\n";
}
