<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use OxPHP\Shared\Pool\Handle;

/** Ways for a request to end without having let go of its connection. */
enum Ending: string
{
    case Lease = 'a lease';
    case Statement = 'a statement';
    case Fatal = 'a fatal error';

    public function happen(Handle $lease): void
    {
        static $kept;
        $kept = $this === self::Statement ? $lease->get()->query('SELECT 1') : $lease;
        if ($this === self::Statement) {
            $lease->release();
        } elseif ($this === self::Fatal) {
            ini_set('log_errors', '0');
            ini_set('memory_limit', '8M');
            $kept = [$lease, str_repeat('x', 16 << 20)];
        }
    }
}
