<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use PDO;
use PDOStatement;

final class SiteStatement extends PDOStatement
{
    private function __construct(public readonly PDO $pdo, ?Closure $then = null)
    {
        $then?->__invoke();
    }
}
