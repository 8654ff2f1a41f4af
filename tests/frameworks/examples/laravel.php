<?php

declare(strict_types=1);

return [
    'driver' => 'pgsql',
    'host' => '127.0.0.1',
    'database' => 'shop',
    'username' => 'shop',
    'password' => getenv('DB_PASSWORD'),
    'charset' => 'utf8',
    'pool' => ['name' => 'shop', 'scope' => 'host', 'max' => 8],
];
