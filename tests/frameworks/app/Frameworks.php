<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use AssertionError;
use Doctrine\DBAL\Connection;
use Doctrine\DBAL\DriverManager;
use Illuminate\Database\Capsule\Manager;
use Illuminate\Database\DatabaseManager;
use Illuminate\Support\Facades\Facade;
use Lanepool\Adapters\Laravel\ServiceProvider;
use Throwable;

final class Frameworks
{
    /** @param array<string, mixed> $config */
    public static function laravel(array $config): DatabaseManager
    {
        $capsule = new Manager();
        $app = $capsule->getContainer();
        (new ServiceProvider($app))->register();
        $capsule->addConnection($config);
        $capsule->bootEloquent();
        $app->instance('db', $capsule->getDatabaseManager());
        Facade::clearResolvedInstances();
        Facade::setFacadeApplication($app);
        return $capsule->getDatabaseManager();
    }

    /** @param array<string, mixed> $params */
    public static function doctrine(array $params): Connection
    {
        return DriverManager::getConnection($params);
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
