<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- the functions need those of the drivers

require_once __DIR__ . '/../auto_pool/drivers.inc';

const NATIVE = [PDO::ATTR_EMULATE_PREPARES => false];

/** A pool of one connection, whose statements the server prepares. */
function caching(int $size, array $options = [], string $more = ''): Lanepool\PDO
{
    $options += [Lanepool\PDO::ATTR_POOL_STATEMENT_CACHE => $size, Lanepool\PDO::ATTR_POOL_MAX => 1];
    return new Lanepool\PDO(linkDsn() . $more, options: $options + NATIVE + linkOptions());
}

/** Prepares a statement, runs it once, and frees it. */
function run(PDO $db, string $sql, mixed ...$parameters): array
{
    $statement = $db->prepare($sql);
    $statement->execute($parameters);
    return $statement->fetchAll(PDO::FETCH_NUM);
}

function runFive(PDO $db): void
{
    array_map(fn (int $n) => same(run($db, "SELECT $n + 1"), [[$n + 1]]), range(1, 5));
}

/** The hits and the misses of `$action`. */
function lookups(Lanepool\PDO $db, Closure $action): array
{
    $before = $db->getPoolStats();
    $action();
    $since = fn (string $name): int => $db->getPoolStats()[$name] - $before[$name];
    return [$since('statement_cache_hits'), $since('statement_cache_misses')];
}

/** The texts that PostgreSQL has prepared, asked in a way that prepares none. */
function prepared(PDO $db): array
{
    $sql = 'SELECT statement FROM pg_prepared_statements ORDER BY 1';
    $texts = $db->prepare($sql, [PDO::ATTR_EMULATE_PREPARES => true]);
    $texts->execute();
    return $texts->fetchAll(PDO::FETCH_COLUMN);
}

/** The command that runs a PHP script with these ini settings. */
function php(array $settings, string ...$script): array
{
    $flags = array_map(fn (string $name, int $value): string => "-d$name=$value", array_keys($settings), $settings);
    return [getenv('TEST_PHP_EXECUTABLE'), '-n', '-c', php_ini_loaded_file(), ...$flags, ...$script];
}
