<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Database\Connectors;
use SensitiveParameter;

final class SQLiteConnector extends Connectors\SQLiteConnector
{
    use Pools;

    /**
     * Older versions of Laravel set foreign keys in the Connection's constructor.
     *
     * @param array<string, mixed> $config
     */
    private function recordLaterSetUp(Recorder $recorder, #[SensitiveParameter] array $config): void
    {
        if (isset($config['foreign_key_constraints']) && !preg_grep('/foreign_keys/i', $recorder->statements)) {
            $recorder->exec('PRAGMA foreign_keys = ' . ($config['foreign_key_constraints'] ? 'ON' : 'OFF'));
        }
    }
}
