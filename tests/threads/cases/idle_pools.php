<?php

// The bound on idle pools is the process's, but each thread may keep four.

declare(strict_types=1);

namespace Host;

use Lanepool\PDO;
use Lanepool\Scope;

require __DIR__ . '/../support/all.inc';

// A budget that is open has one socket, and an object connects only at its first statement.
$budgets = fn (): int => count(array_filter(
    glob('/proc/self/fd/*'),
    fn (string $link): bool => str_starts_with((string) @readlink($link), 'socket:'),
));

scenario(
    peak: 0,
    main: function () use ($budgets): void {
        $before = $budgets();
        foreach ([1, 2, 3] as $count) {
            start('tenants');
            until(fn (): bool => value('asleep') === $count);
        }
        // The engine also keeps the last 32 budgets open that have no pool.
        until(fn (): bool => $budgets() - $before === 32 + 4 + 4 + 32);
        add('counted');
    },
    tenants: function (): void {
        $thread = value('asleep');
        for ($tenant = 0; $tenant < 80; $tenant++) {
            $options = [PDO::ATTR_POOL_SCOPE => Scope::Host, PDO::ATTR_POOL_NAME => "$thread/$tenant"];
            new PDO('pgsql:host=127.0.0.1', options: $options);
        }
        add('asleep');
        await('counted');
    },
);
