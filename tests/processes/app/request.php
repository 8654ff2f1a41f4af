<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// The job has `pool`, a Tenant's arguments. The request may also keep its lease for `holdMs`, keep
// it until the gate `holdUntil` opens, or sleep with an idle resource until `idleUntil` does. With
// `ending` it replies while it has the lease, and then ends in that way. `presence` is a folder
// for Presence. A job with `site` is a Site's instead, and one with `stock` a StockRequest's.

require __DIR__ . '/../support/autoload.php';

$job = json_decode($_SERVER['JOB'], true);
if (isset($job['site'])) {
    Site::serve(...$job);
    return;
}
if (isset($job['stock'])) {
    StockRequest::serve(...$job['stock']);
    return;
}
$presence = isset($job['presence']) ? Presence::show($job['presence']) : null;
if (isset($job['ending'])) {
    $tenant = new Tenant(...$job['pool']);
    $lease = $tenant->pool->acquireTimeout(Clock::PATIENCE_MS);
    Reply::with(fn (): array => ['pid' => getmypid(), 'answer' => $tenant->use($lease->get())]);
    Ending::from($job['ending'])->happen($lease);
    return;
}
Reply::with(function () use ($job, &$tenant): array {
    $tenant = new Tenant(...$job['pool']);
    $tenant->pool->withTimeout(function (object $resource) use ($job, $tenant): void {
        $tenant->use($resource);
        usleep(1000 * ($job['holdMs'] ?? 0));
        if (isset($job['holdUntil'])) {
            Gate::pass($job['holdUntil']);
        }
    }, Clock::PATIENCE_MS);
    if (isset($job['idleUntil'])) {
        Gate::pass($job['idleUntil']);
        $tenant->pool->withTimeout($tenant->use(...), Clock::PATIENCE_MS);
    }
    return ['pid' => getmypid(), 'user' => posix_geteuid(), 'id' => $tenant->pool->id()] + (array) $tenant->record;
});
