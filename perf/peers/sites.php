<?php

// Starts sites for src/fpm.rs, and keeps them until its input ends. It answers each line with one:
//
//   start SETUP WORKERS BUDGET   the socket and the script
//   sessions SETUP               how many sessions the server has begun for that site

declare(strict_types=1);

require __DIR__ . '/../../tests/processes/support/autoload.php';
require __DIR__ . '/PgBouncer.php';
require __DIR__ . '/Site.php';

$dsn = getenv('LANEPOOL_PGSQL_DSN') ?: throw new RuntimeException('PostgreSQL was not found');
$admin = new PDO($dsn);
$server = substr(strstr($dsn, ';dbname=', true), strlen('pgsql:'));
$sites = [];
while (($line = fgets(STDIN)) !== false) {
    [$command, $setup, $workers, $budget] = sscanf($line, '%s %s %d %d');
    if ($command === 'start') {
        $sites[$setup] = $site = new Lanepool\Perf\Site($admin, $server, $setup, $workers, $budget);
        echo "$site->socket $site->script\n";
    } else {
        echo $sites[$setup]->sessions(), "\n";
    }
}
