<?php

declare(strict_types=1);

namespace Lanepool\Adapters\Laravel;

use Illuminate\Contracts\Container\Container;
use Illuminate\Database;
use Illuminate\Database\Connection;
use Illuminate\Queue\Events\Looping;
use Illuminate\Queue\Worker;
use Illuminate\Support;
use Lanepool\Adapters\Internals;

use function Lanepool\releaseAll;

final class ServiceProvider extends Support\ServiceProvider
{
    /** The connector, the pooled Connection and the plain one. */
    private const DRIVERS = [
        'pgsql' => [PostgresConnector::class, PostgresConnection::class, Database\PostgresConnection::class],
        'mysql' => [MySqlConnector::class, MySqlConnection::class, Database\MySqlConnection::class],
        'sqlite' => [SQLiteConnector::class, SQLiteConnection::class, Database\SQLiteConnection::class],
    ];
    /** OperationTerminated is the interface of the events that end a request, a task and a tick. */
    private const OCTANE_EVENTS = [
        'Laravel\Octane\Events\WorkerStarting',
        'Laravel\Octane\Contracts\OperationTerminated',
        'Laravel\Octane\Events\WorkerErrorOccurred',
    ];

    public function register(): void
    {
        foreach (self::DRIVERS as $driver => [$connector, $pooled, $plain]) {
            $this->app->bind(
                "db.connector.$driver",
                static fn (Container $app): object
                    => new $connector($app->bound('db.transactions') ? $app->make('db.transactions') : null),
            );
            if (Connection::getResolver($driver) === null) {
                self::resolve($driver, $pooled, $plain);
            }
        }
        $this->app->extend(
            'queue.worker',
            fn (object $worker): object
                => $worker::class === Worker::class ? new QueueWorker($worker, $this->isInTransaction(...)) : $worker,
        );
    }

    public function boot(): void
    {
        // Listeners run in order, and those of other providers may still need the session.
        method_exists($this->app, 'booted') ? $this->app->booted($this->listen(...)) : $this->listen();
    }

    /**
     * @param class-string<Connection> $pooled
     * @param class-string<Connection> $plain
     */
    private static function resolve(string $driver, string $pooled, string $plain): void
    {
        $resolver = static function (mixed $pdo, mixed $name, mixed $prefix, array $config) use ($pooled, $plain) {
            if (!isset($config['pool'])) {
                return new $plain($pdo, $name, $prefix, $config);
            }
            $connection = new $pooled($pdo, $name, $prefix, $config);
            TaskState::separate($connection);
            return $connection;
        };
        Connection::resolverFor($driver, $resolver);
    }

    private function listen(): void
    {
        $events = $this->app->make('events');
        $events->listen(self::OCTANE_EVENTS, static fn () => releaseAll());
        // A worker of another class releases here, before it looks for its next job.
        $events->listen(Looping::class, static function (): void {
            if (Internals::caller(QueueWorker::class) === null) {
                releaseAll();
            }
        });
    }

    private function isInTransaction(): bool
    {
        foreach ($this->app->bound('db') ? $this->app->make('db')->getConnections() : [] as $connection) {
            if ($connection->transactionLevel() > 0) {
                return true;
            }
        }
        return false;
    }
}
