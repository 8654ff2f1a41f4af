<?php

declare(strict_types=1);

$libraries = '/usr/share/php';
is_file("$libraries/Illuminate/Database/autoload.php") || skip("it needs Debian's php-illuminate-database");
set_include_path($libraries);
// An old Illuminate is deprecated in parts on a new PHP.
set_error_handler(fn (): bool => true, E_DEPRECATED);
require 'Illuminate/Database/autoload.php';

spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, $prefix = 'Lanepool\\Adapters\\')) {
        require getenv('CHECKOUT') . '/adapters/src/' . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
    }
});

[$dsn, $user, $password] = postgres();
parse_str(strtr(explode(':', $dsn, 2)[1], ';', '&'), $address);
$capsule = new Illuminate\Database\Capsule\Manager();
(new Lanepool\Adapters\Laravel\ServiceProvider($capsule->getContainer()))->register();
$login = ['database' => $address['dbname'], 'username' => $user, 'password' => $password];
$capsule->addConnection(['driver' => 'pgsql', 'pool' => []] + $login + $address);
$db = $capsule->getConnection();
$db->statement('CREATE TABLE payments (who text)');

// EXAMPLE docs/frameworks.md: $ann->resume()

check('the committed rows', ['ann'], array_column($db->select('SELECT who FROM payments'), 'who'));
