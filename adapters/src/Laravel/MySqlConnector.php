<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Database\Connectors;

final class MySqlConnector extends Connectors\MySqlConnector
{
    use Pools;
}
