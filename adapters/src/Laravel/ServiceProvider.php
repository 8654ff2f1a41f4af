<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Support;

final class ServiceProvider extends Support\ServiceProvider
{
    public function register(): void
    {
        $this->app->bind('db.connector.pgsql', PostgresConnector::class);
        $this->app->bind('db.connector.mysql', MySqlConnector::class);
        $this->app->bind('db.connector.sqlite', SQLiteConnector::class);
    }
}
