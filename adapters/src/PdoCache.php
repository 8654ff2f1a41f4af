<?php

declare(strict_types=1);

namespace Lanepool\Adapters;

use Lanepool\PDO;
use SensitiveParameter;
use WeakMap;

/**
 * The pooled PDOs of one framework connection. A reconnect gets the same object, and so the same pool.
 *
 * @internal
 */
final class PdoCache
{
    /** @var WeakMap<PDO, array{string, list<mixed>}> Each one that a task still has, with its role and arguments. */
    private readonly WeakMap $known;
    /** @var array<string, PDO> The latest for each role, which has to outlive a disconnect. */
    private array $latest = [];

    public function __construct()
    {
        $this->known = new WeakMap();
    }

    /**
     * @param string $role Reading and writing get a session each, even from one server.
     * @param array{string, ?string, ?string, array<int, mixed>} $arguments Those of PDO's constructor.
     */
    public function get(string $role, #[SensitiveParameter] array $arguments): PDO
    {
        foreach ($this->known as $pdo => $key) {
            if ($key === [$role, $arguments]) {
                return $this->latest[$role] = $pdo;
            }
        }
        $pdo = new PDO(...$arguments);
        $this->known[$pdo] = [$role, $arguments];
        return $this->latest[$role] = $pdo;
    }

    /** Ends the calling task's sessions, in one role or in all. */
    public function release(?string $role = null): void
    {
        $chosen = [];
        foreach ($this->known as $pdo => [$itsRole]) {
            if (($role ?? $itsRole) === $itsRole) {
                $chosen[] = $pdo;
            }
        }
        foreach ($chosen as $pdo) {
            $pdo->release();
        }
    }

    /** Lets each pool close as soon as no task has its PDO. */
    public function forget(): void
    {
        $this->latest = [];
    }

    /** Throws unless the pool can lend a connection. A server's version may be cached, but its status is not. */
    public static function probe(PDO $pdo): void
    {
        $isFile = $pdo->getAttribute(PDO::ATTR_DRIVER_NAME) === 'sqlite';
        $pdo->getAttribute($isFile ? PDO::ATTR_SERVER_VERSION : PDO::ATTR_CONNECTION_STATUS);
    }

    /** @return array<string, mixed> The arguments include a password. */
    public function __debugInfo(): array
    {
        return ['latest' => $this->latest];
    }
}
