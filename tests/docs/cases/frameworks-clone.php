<?php

declare(strict_types=1);

$libraries = '/usr/share/php';
is_file("$libraries/Illuminate/Database/autoload.php") || skip("it needs Debian's php-illuminate-database");
set_include_path($libraries);
// An old Illuminate is deprecated in parts on a new PHP.
set_error_handler(fn (): bool => true, E_DEPRECATED);
require 'Illuminate/Database/autoload.php';

[$dsn, $user, $password] = postgres();
$db = new Illuminate\Database\PostgresConnection(fn (): PDO => new Lanepool\PDO($dsn, $user, $password));
$work = function (Illuminate\Database\Connection $own) use (&$fiber): void {
    $own->beginTransaction();
    $fiber = Fiber::getCurrent();
    Fiber::suspend();
};

// EXAMPLE docs/frameworks.md: clone $db

check("the original's nesting", 0, $db->transactionLevel());
check("the fiber's connection is from the original's pool", 1, $db->getPdo()->getPoolStats()['in_use']);
