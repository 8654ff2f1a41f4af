<?php

declare(strict_types=1);

$connect = fn (): PDO => new PDO('sqlite::memory:');

// EXAMPLE docs/sharing.md: new OxPHP\Shared\Pool

check('budget', ['db', 'host', 8], budget($pool->id()));
check('resource', PDO::class, $pool->with(get_class(...)));
