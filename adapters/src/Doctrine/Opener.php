<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Doctrine;

use Closure;
use Doctrine\DBAL\Connection;
use Doctrine\DBAL\Driver;
use Lanepool\Adapters\Internals;
use Lanepool\Adapters\PdoCache;
use Lanepool\Adapters\PoolSettings;
use Lanepool\PDO;
use PDOException;
use ReflectionMethod;
use SensitiveParameter;
use WeakMap;

/** @internal */
final class Opener
{
    /** @var WeakMap<PDO, true> Those that have connected once, and been prepared. */
    private static WeakMap $ready;

    /**
     * @param Driver $plain DBAL's own PDO driver for this database.
     * @param array<string, mixed> $params
     * @param list<string> $initSql What that driver runs when it connects.
     * @param string|null $middlewareSql What a middleware runs next.
     * @param (Closure(PDO): void)|null $prepare Called for a new PDO.
     * @throws Driver\Exception
     */
    public static function open(
        Driver $plain,
        #[SensitiveParameter] array $params,
        array $initSql = [],
        ?string $middlewareSql = null,
        ?Closure $prepare = null,
    ): DriverConnection {
        // The method is private, but a DSN of our own could miss a parameter, such as one for TLS.
        $dsn = (new ReflectionMethod($plain, 'constructPdoDsn'))
            ->invoke($plain, array_diff_key($params, ['password' => true, 'url' => true]));
        $options = PoolSettings::toOptions($params['pool'] ?? []) + ($params['driverOptions'] ?? []);
        $options = PoolSettings::withInitSql($options, [...$initSql, ...(array) $middlewareSql]);
        if ($params['persistent'] ?? false) {
            $options[PDO::ATTR_PERSISTENT] = true;
        }
        $call = self::connectingCall();
        $link = $call ? Link::connect($call['object']) : null;
        $cache = $link->pdos ?? new PdoCache();
        // Each task picks a replica at random, and every replica keeps its pool.
        $role = $call && $call['function'] === 'connectTo' ? "{$call['args'][0]} $dsn" : '';
        self::$ready ??= new WeakMap();
        try {
            if ($link?->hasConnected) {
                $cache->release($role);
            }
            $pdo = $cache->get($role, [$dsn, $params['user'] ?? null, $params['password'] ?? null, $options]);
            // DBAL expects a failure to connect to show here. A new task skips this, or it would wait twice.
            if (!isset(self::$ready[$pdo]) || $link?->hasConnected) {
                PdoCache::probe($pdo);
            }
            if (!isset(self::$ready[$pdo])) {
                $prepare?->__invoke($pdo);
                self::$ready[$pdo] = true;
            }
            return new DriverConnection($pdo, $cache, $middlewareSql);
        } catch (PDOException $failure) {
            throw Driver\PDO\Exception::new($failure);
        }
    }

    /**
     * Finds the Connection that is calling the driver, through any middlewares.
     *
     * @return array{object: Connection, function: string, args: list<mixed>}|null
     */
    public static function connectingCall(): ?array
    {
        $call = Internals::caller(Connection::class);
        // A callback of transactional() may call a driver too, for a connection of its own.
        return $call && stripos($call['function'], 'connect') !== false ? $call : null;
    }
}
