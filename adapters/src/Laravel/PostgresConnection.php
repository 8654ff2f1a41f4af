<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Database;

/** @internal */
final class PostgresConnection extends Database\PostgresConnection
{
    use ReleasesOnDisconnect;
}
