<?php

declare(strict_types=1);

[$dsn, $user, $password] = postgres();

// The settings are added to php.ini for a second run of this script, whose second handle finds a statement.
if (isset($argv[1])) {
    (new PDO(...postgres()))->query('SELECT 7');
    $texts = (new PDO(...postgres()))->query('SELECT statement FROM pg_prepared_statements');
    exit(in_array('SELECT 7', $texts->fetchAll(PDO::FETCH_COLUMN), true) ? 0 : 1);
}
$settings = <<<'INI'
    // EXAMPLE docs/statements.md: lanepool.auto_pool_statement_cache
    INI;
file_put_contents('cached.ini', file_get_contents('php.ini') . $settings);
$child = proc_open([PHP_BINARY, '-n', '-c', 'cached.ini', __FILE__, 'again'], [], $pipes);
check('the status of the second run', 0, proc_close($child));

// EXAMPLE docs/statements.md: ATTR_POOL_STATEMENT_CACHE

$db->query('SELECT 1');
$db->release();
$db->query('SELECT 1');
check('hits', 1, $db->getPoolStats()['statement_cache_hits']);
