<?php

declare(strict_types=1);

return [
    'driverClass' => Lanepool\Adapters\Doctrine\PostgresDriver::class,
    'host' => '127.0.0.1',
    'dbname' => 'shop',
    'user' => 'shop',
    'password' => getenv('DB_PASSWORD'),
    'charset' => 'utf8',
    'pool' => ['name' => 'shop', 'scope' => 'host', 'max' => 8],
];
