<?php

declare(strict_types=1);

require __DIR__ . '/databases.inc';

$missing = array_diff(['sqlite', 'pgsql', 'mysql'], drivers());
if (!drivers()) {
    echo 'skip no PDO driver has a database';
} elseif ($missing) {
    echo 'info SKIPPED for want of a driver or a server: ', implode(', ', $missing);
}
