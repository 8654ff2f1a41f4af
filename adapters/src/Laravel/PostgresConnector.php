<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Database\Connectors;

final class PostgresConnector extends Connectors\PostgresConnector
{
    use Pools;
}
