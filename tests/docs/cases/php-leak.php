<?php

declare(strict_types=1);

$shown = <<<'TEXT'
// EXAMPLE docs/php.md: has been held for
TEXT;

ini_set('error_log', 'errors.log');
$pool = new OxPHP\Shared\Pool(fn (): object => new stdClass(), leakThresholdMs: 1);
for ($tries = 0; !is_file('errors.log') && $tries < 500; $tries++) {
    $pool->with(fn () => usleep(50_000));
}
$shape = fn (string $line): string => preg_replace(['/^\[.*?\] /', '~/.*\.php~', '/\d+/'], '', trim($line));
check('report', $shape($shown), $shape(file('errors.log')[0]));
