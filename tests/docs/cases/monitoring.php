<?php

declare(strict_types=1);

$pool = new OxPHP\Shared\Pool(fn (): object => new stdClass());
$handle = $pool->acquire();

$isLast = false;
ob_start();
register_shutdown_function(function () use (&$isLast, $pool): void {
    check('it ended the scrape, and nothing before', true, $isLast);
    $series = "oxphp_shared_pool_in_use{pool_id=\"{$pool->id()}\"} 1";
    check('pages', 1, substr_count(ob_get_clean(), $series));
});

foreach ([['80', '/metrics', false], ['9477', '/', false], ['9477', '/metrics', true]] as [$port, $target, $isLast]) {
    $_SERVER = ['SERVER_PORT' => $port, 'REQUEST_METHOD' => 'GET', 'REQUEST_URI' => $target];
    // EXAMPLE docs/monitoring.md: Lanepool\serve()
}
$isLast = false;
