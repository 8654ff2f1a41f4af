<?php

declare(strict_types=1);

require __DIR__ . '/drivers.inc';

$missing = array_diff($needed ?? ['pgsql', 'mysql'], servers());
if (!getenv('LANEPOOL_TLS_CA') || count($missing) === count($needed ?? ['pgsql', 'mysql'])) {
    echo 'skip it needs a server with TLS, and both of its extensions';
} elseif ($missing) {
    echo 'info SKIPPED for want of an extension or a server: ', implode(', ', $missing);
}
