<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use OxPHP\Shared\Pool\Handle;

/** Ways for a request to end without having let go of its connection. */
enum Ending: string
{
    case Lease = 'a lease';
    case Statement = 'a statement';
    case Discarded = 'a statement of a discarded connection';
    case Fatal = 'a fatal error';

    public function happen(Handle $lease): void
    {
        static $kept;
        $kept = [$lease, $this === self::Lease ? null : $lease->get()->query('SELECT 1')];
        if ($this === self::Statement) {
            $lease->release();
        } elseif ($this === self::Discarded) {
            $lease->discard();
            // The rest of the request, while the statement keeps its PDO alive.
            usleep(20_000);
        } elseif ($this === self::Fatal) {
            ini_set('log_errors', '0');
            ini_set('memory_limit', '8M');
            $kept[] = str_repeat('x', 16 << 20);
        }
    }
}
