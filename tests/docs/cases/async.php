<?php

declare(strict_types=1);

// EXAMPLE docs/async.md: beforeRelease:

check('active and idle', [0, 2], [$pool->activeCount(), $pool->idleCount()]);

// EXAMPLE docs/async.md: ThresholdStrategy(

foreach (['ACTIVE', 'ACTIVE', 'INACTIVE'] as $state) {
    $db = $pool->acquire();
    $db->beginTransaction();
    $pool->release($db);
    check('breaker', $state, $pool->getState()->name);
}
