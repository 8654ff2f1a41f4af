<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// `make soak` runs this for longer.

return [
    'nested pools, tenants, names, a deploy, and full, slow and silent servers' => function (Sandbox $box): string {
        [$soak, $end] = [new Soak($box), Clock::ms() + 1000 * (int) (getenv('SOAK_SECONDS') ?: 5)];
        do {
            $soak->playRound();
        } while (Clock::ms() < $end);
        return $soak->finish();
    },
];
