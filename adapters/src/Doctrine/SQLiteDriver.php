<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Doctrine;

use Doctrine\DBAL\Driver\AbstractSQLiteDriver;
use Doctrine\DBAL\Driver\AbstractSQLiteDriver\Middleware\EnableForeignKeys;
use Doctrine\DBAL\Driver\API\SQLite\UserDefinedFunctions;
use Doctrine\DBAL\Driver\Connection;
use Doctrine\DBAL\Driver\PDO\SQLite;
use Lanepool\PDO;
use SensitiveParameter;

final class SQLiteDriver extends AbstractSQLiteDriver
{
    /** @param array<string, mixed> $params */
    public function connect(#[SensitiveParameter] array $params): Connection
    {
        $functions = $params['driverOptions']['userDefinedFunctions'] ?? [];
        unset($params['driverOptions']['userDefinedFunctions']);
        return Opener::open(
            new SQLite\Driver(),
            $params,
            middlewareSql: self::enablesForeignKeys() ? 'PRAGMA foreign_keys=ON' : null,
            prepare: fn (PDO $pdo) => UserDefinedFunctions::register($pdo->sqliteCreateFunction(...), $functions),
        );
    }

    private static function enablesForeignKeys(): bool
    {
        $wrapper = Opener::connectingCall()['object'] ?? null;
        foreach ($wrapper?->getConfiguration()->getMiddlewares() ?? [] as $middleware) {
            if ($middleware instanceof EnableForeignKeys) {
                return true;
            }
        }
        return false;
    }
}
