<?php

declare(strict_types=1);

// Each setting is added to php.ini for a second run of this script, which connects twice.

$session = fn (): int => (new PDO(...postgres()))->query('SELECT pg_backend_pid()')->fetchColumn();
if (isset($argv[1])) {
    exit($session() === $session() ? 0 : 1);
}
check('pooled by default', false, $session() === $session());

$settings[] = <<<'INI'
    // EXAMPLE README.md: lanepool.auto_pool
    INI;
$settings[] = <<<'INI'
    // EXAMPLE docs/auto-pool.md: lanepool.auto_pool
    INI;
foreach ($settings as $setting) {
    file_put_contents('pooled.ini', file_get_contents('php.ini') . $setting);
    $child = proc_open([PHP_BINARY, '-n', '-c', 'pooled.ini', __FILE__, 'again'], [], $pipes);
    check('the status of the second run', 0, proc_close($child));
}
