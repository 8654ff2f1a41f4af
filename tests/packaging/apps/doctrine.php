<?php

/* Runs in a project that has required the adapters. */

declare(strict_types=1);

require 'Doctrine/DBAL/autoload.php';
require getcwd() . '/vendor/autoload.php';

$db = Doctrine\DBAL\DriverManager::getConnection([
    'driverClass' => Lanepool\Adapters\Doctrine\SQLiteDriver::class,
    'path' => 'app.db',
    'pool' => ['max' => 2],
]);
echo $db->getNativeConnection()::class, ' ', $db->fetchOne('SELECT 6 * 7');
