<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Lanepool\Adapters\PoolSettings;
use Lanepool\PDO as PooledPDO;
use PDO;
use SensitiveParameter;

/**
 * Makes one of Laravel's connectors pool each connection that has a `pool` entry.
 *
 * @internal
 */
trait Pools
{
    /** @var array<int, mixed>|null */
    private ?array $poolOptions = null;

    /**
     * @param string $dsn
     * @param array<string, mixed> $config
     * @param array<int, mixed> $options
     */
    public function createConnection($dsn, #[SensitiveParameter] array $config, array $options): PDO
    {
        $this->poolOptions = isset($config['pool']) ? PoolSettings::toOptions($config['pool']) : null;
        return parent::createConnection($dsn, $config, $options);
    }

    /**
     * @param string $dsn
     * @param string|null $username
     * @param string|null $password
     * @param array<int, mixed> $options
     */
    protected function createPdoConnection($dsn, $username, #[SensitiveParameter] $password, $options): PDO
    {
        if ($this->poolOptions === null) {
            return parent::createPdoConnection($dsn, $username, $password, $options);
        }
        $pdo = new PooledPDO($dsn, $username, $password, $this->poolOptions + $options);
        // This connects. Laravel tries its next host only if the failure shows here.
        $pdo->getAttribute(PDO::ATTR_SERVER_VERSION);
        return $pdo;
    }
}
