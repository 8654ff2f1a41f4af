<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;
use PDO;

/** A worker's jobs on PostgreSQL, each with a login of its own. */
final class Jobs
{
    /**
     * @param array<string, mixed> $account
     * @param 'DSN'|'name'|'password' $varies What differs between jobs. A name comes with a DSN.
     * @param int|null $max Of a Lanepool\PDO. Null is a plain PDO, for lanepool.auto_pool.
     * @param bool $queries Otherwise a Lanepool\PDO never connects.
     */
    public function __construct(
        private readonly array $account,
        private readonly string $varies = 'DSN',
        private readonly ?int $max = 4,
        private readonly bool $queries = true,
    ) {
    }

    /** @return int|null The number of the job's session. */
    public function run(int $job): ?int
    {
        $pdo = $this->open($job);
        return $this->queries ? $pdo->query('SELECT pg_backend_pid()')->fetchColumn() : null;
    }

    public function open(int $job): PDO
    {
        ['dsn' => $dsn, 'username' => $user, 'password' => $password] = $this->account;
        return new ($this->max ? PooledPDO::class : PDO::class)(
            $this->varies === 'password' ? $dsn : "$dsn;application_name=job$job",
            $user,
            $this->varies === 'password' ? "$password$job" : $password,
            $this->max ? [
                PooledPDO::ATTR_POOL_MAX => $this->max,
                PooledPDO::ATTR_POOL_SCOPE => Scope::Host,
                PooledPDO::ATTR_POOL_NAME => Tenant::NAME . ($this->varies === 'name' ? $job : ''),
            ] : [],
        );
    }
}
