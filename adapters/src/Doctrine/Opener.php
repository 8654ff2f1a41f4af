<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Doctrine;

use Doctrine\DBAL\Driver;
use Lanepool\Adapters\PoolSettings;
use Lanepool\PDO;
use PDOException;
use ReflectionMethod;
use SensitiveParameter;

/** @internal */
final class Opener
{
    /**
     * @param Driver $plain DBAL's own PDO driver for this database.
     * @param array<string, mixed> $params
     * @throws Driver\Exception
     */
    public static function open(Driver $plain, #[SensitiveParameter] array $params): PDO
    {
        // The method is private, but a DSN of our own could miss a parameter, such as one for TLS.
        $dsn = (new ReflectionMethod($plain, 'constructPdoDsn'))
            ->invoke($plain, array_diff_key($params, ['password' => true, 'url' => true]));
        $options = PoolSettings::toOptions($params['pool'] ?? []) + ($params['driverOptions'] ?? []);
        if ($params['persistent'] ?? false) {
            $options[PDO::ATTR_PERSISTENT] = true;
        }
        try {
            $pdo = new PDO($dsn, $params['user'] ?? null, $params['password'] ?? null, $options);
            // This connects. DBAL converts a failure to connect only if it shows here.
            $pdo->getAttribute(PDO::ATTR_SERVER_VERSION);
            return $pdo;
        } catch (PDOException $failure) {
            throw Driver\PDO\Exception::new($failure);
        }
    }
}
