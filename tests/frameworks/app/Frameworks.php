<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use AssertionError;
use Closure;
use Doctrine\DBAL\Configuration;
use Doctrine\DBAL\Connection;
use Doctrine\DBAL\DriverManager;
use Fiber;
use Illuminate\Container\Container;
use Illuminate\Database\Capsule\Manager;
use Illuminate\Database\DatabaseManager;
use Illuminate\Database\DatabaseTransactionsManager;
use Illuminate\Events\Dispatcher;
use Illuminate\Support\Facades\Facade;
use Lanepool\Adapters\Laravel\ServiceProvider;
use Throwable;

final class Frameworks
{
    /** @param array<string, mixed> $config */
    public static function laravel(array $config, Container $app = new Container()): DatabaseManager
    {
        $capsule = new Manager($app);
        $app->instance('events', new Dispatcher($app));
        $app->instance('db.transactions', new DatabaseTransactionsManager());
        ($provider = new ServiceProvider($app))->register();
        $provider->boot();
        $capsule->addConnection($config);
        $capsule->bootEloquent();
        $app->instance('db', $capsule->getDatabaseManager());
        Facade::clearResolvedInstances();
        Facade::setFacadeApplication($app);
        return $capsule->getDatabaseManager();
    }

    /** @param array<string, mixed> $params */
    public static function doctrine(array $params, ?Configuration $config = null): Connection
    {
        return DriverManager::getConnection($params, $config);
    }

    public static function start(Closure $body): Fiber
    {
        $fiber = new Fiber($body);
        $fiber->start();
        return $fiber;
    }

    /** @param class-string<Throwable> $class */
    public static function thrown(string $class, callable $action): Throwable
    {
        try {
            $action();
        } catch (Throwable $thrown) {
            return $thrown instanceof $class ? $thrown : throw $thrown;
        }
        throw new AssertionError("no $class was thrown");
    }
}
