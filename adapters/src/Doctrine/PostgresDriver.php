<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Doctrine;

use Doctrine\DBAL\Driver\AbstractPostgreSQLDriver;
use Doctrine\DBAL\Driver\Connection;
use Doctrine\DBAL\Driver\PDO\PgSQL;
use PDO;
use SensitiveParameter;

final class PostgresDriver extends AbstractPostgreSQLDriver
{
    /** @param array<string, mixed> $params */
    public function connect(#[SensitiveParameter] array $params): Connection
    {
        $params['driverOptions'][PDO::PGSQL_ATTR_DISABLE_PREPARES] ??= true;
        $initSql = isset($params['charset']) ? ["SET NAMES '" . str_replace("'", "''", $params['charset']) . "'"] : [];
        return Opener::open(new PgSQL\Driver(), $params, $initSql);
    }
}
