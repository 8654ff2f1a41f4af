<?php

// Starts sites for src/fpm.rs, and keeps them until its input ends. It answers each line with one:
//
//   start NAME SETUP WORKERS BUDGET PORT   the socket and the script, or "skip" and the reason
//   counts NAME                            the site's sessions so far, and the hits of its statement cache

declare(strict_types=1);

use Lanepool\Perf\PgBouncer;
use Lanepool\Perf\Site;

require __DIR__ . '/../../tests/processes/support/autoload.php';
require __DIR__ . '/PgBouncer.php';
require __DIR__ . '/Site.php';

$admin = new PDO(getenv('LANEPOOL_PGSQL_DSN') ?: throw new RuntimeException('PostgreSQL was not found'));
$sites = [];
while (($line = fgets(STDIN)) !== false) {
    [$command, $name, $setup, $workers, $budget, $port] = sscanf($line, '%s %s %s %d %d %d');
    if ($command === 'counts') {
        echo $sites[$name]->sessions(), ' ', $sites[$name]->cacheHits(), "\n";
        continue;
    }
    if ($setup === 'pgbouncer_cached' && ($obstacle = PgBouncer::obstacleToCache($admin))) {
        echo "skip $obstacle\n";
        continue;
    }
    $sites[$name] = $site = new Site($admin, "host=127.0.0.1;port=$port", $name, $setup, $workers, $budget);
    echo "$site->socket $site->script\n";
}
