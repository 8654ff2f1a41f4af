<?php

declare(strict_types=1);

[$dsn, $user, $password] = postgres();
(new PDO($dsn, $user, $password))->exec('CREATE TABLE orders AS SELECT generate_series(1, 3)');

// EXAMPLE docs/deployment.md: orders-db

check('count', 3, $count);
check('budget', ['orders-db', 'host', 8], budget($pool->id()));
