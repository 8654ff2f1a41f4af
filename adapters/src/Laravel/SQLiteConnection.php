<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Database;

/** @internal */
final class SQLiteConnection extends Database\SQLiteConnection
{
    use ReleasesOnDisconnect;

    /** The setting is in the init SQL, so the constructor must not run it as a statement. */
    protected function getForeignKeyConstraintsConfigurationValue(): null
    {
        return null;
    }
}
