<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Doctrine;

use Doctrine\DBAL\Connection;
use Doctrine\DBAL\Connections\PrimaryReadReplicaConnection;
use Doctrine\DBAL\Driver;
use Doctrine\DBAL\Driver\API\ExceptionConverter;
use Doctrine\DBAL\Exception\DriverException;
use Doctrine\DBAL\Query;
use Fiber;
use Lanepool\Adapters\Internals;
use Lanepool\Adapters\PdoCache;
use Lanepool\PDO;
use WeakReference;

use function Lanepool\makeTaskLocal;

/**
 * Ties one of DBAL's Connections to its pooled PDOs, and gives each task its own state on it.
 *
 * Each task starts disconnected, so DBAL runs its middlewares, and begins a transaction if auto-commit is
 * off, once for each session. The link is stored as the Connection's exception converter, because a clone
 * copies that property and nothing outside DBAL can read it.
 *
 * @internal
 */
final class Link implements ExceptionConverter
{
    /**
     * @param WeakReference<Connection> $original
     * @param bool $hasConnected Whether it has in this task, so that the next connect is a reconnect.
     */
    private function __construct(
        public readonly PdoCache $pdos,
        private readonly WeakReference $original,
        private readonly ExceptionConverter $converter,
        public readonly bool $hasConnected,
    ) {
    }

    public static function of(Connection $wrapper): ?self
    {
        $converter = Internals::within(Connection::class, static fn () => $wrapper->exceptionConverter);
        return $converter instanceof self ? $converter : null;
    }

    /** Notes that `$wrapper` is connecting, and returns its link as it was before. */
    public static function connect(Connection $wrapper): self
    {
        $link = self::of($wrapper);
        $original = $link?->original->get();
        // A clone that was closed, while the task goes on with the original, wants a second session.
        if ($link === null || ($link->hasConnected && $original !== $wrapper && $original?->isConnected())) {
            $converter = $wrapper->getDriver()->getExceptionConverter();
            $link = new self(new PdoCache(), WeakReference::create($wrapper), $converter, false);
            self::separate($wrapper, $link);
        }
        $connected = new self($link->pdos, $link->original, $link->converter, true);
        Internals::within(Connection::class, static fn () => $wrapper->exceptionConverter = $connected);
        return $link;
    }

    public function convert(Driver\Exception $exception, ?Query $query): DriverException
    {
        return $this->converter->convert($exception, $query);
    }

    private static function separate(Connection $wrapper, self $link): void
    {
        // What the main flow has set before it connects is configuration. What a fiber has set is its own.
        $autoCommit = Fiber::getCurrent() ? $wrapper->getConfiguration()->getAutoCommit() : $wrapper->isAutoCommit();
        $initial = [
            '_conn' => null,
            'exceptionConverter' => $link,
            'transactionNestingLevel' => 0,
            'isRollbackOnly' => false,
            'transactionIsolationLevel' => null,
            'autoCommit' => $autoCommit,
        ];
        if ($wrapper instanceof PrimaryReadReplicaConnection) {
            $initial['connections'] = ['primary' => null, 'replica' => null];
        }
        $onRelease = self::forgetSession(...);
        Internals::within(Connection::class, static fn () => makeTaskLocal($wrapper, $initial, [], $onRelease));
    }

    private static function forgetSession(Connection $wrapper, PDO $released): void
    {
        Internals::within(Connection::class, static function () use ($wrapper, $released): void {
            if ($wrapper->_conn?->getNativeConnection() === $released) {
                $wrapper->isRollbackOnly = false;
                $wrapper->transactionIsolationLevel = null;
                $wrapper->close();
            }
        });
    }
}
