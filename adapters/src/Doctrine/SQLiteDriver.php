<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Doctrine;

use Doctrine\DBAL\Driver\AbstractSQLiteDriver;
use Doctrine\DBAL\Driver\API\SQLite\UserDefinedFunctions;
use Doctrine\DBAL\Driver\PDO\Connection;
use Doctrine\DBAL\Driver\PDO\SQLite;
use SensitiveParameter;

final class SQLiteDriver extends AbstractSQLiteDriver
{
    /** @param array<string, mixed> $params */
    public function connect(#[SensitiveParameter] array $params): Connection
    {
        $functions = $params['driverOptions']['userDefinedFunctions'] ?? [];
        unset($params['driverOptions']['userDefinedFunctions']);
        $pdo = Opener::open(new SQLite\Driver(), $params);
        UserDefinedFunctions::register($pdo->sqliteCreateFunction(...), $functions);
        return new Connection($pdo);
    }
}
