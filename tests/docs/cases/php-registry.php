<?php

declare(strict_types=1);

$connect = fn (): PDO => new PDO('sqlite::memory:');

// EXAMPLE docs/php.md: Registry::pool

check('budget', ['db', 'host', 8], budget($pool->id()));
check('a second call', $pool, OxPHP\Shared\Registry::pool('db', fn () => null));
check('resource', PDO::class, $pool->with(get_class(...)));
