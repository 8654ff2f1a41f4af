<?php

declare(strict_types=1);

ob_start();

// EXAMPLE README.md: new OxPHP\Shared\Pool

check('output', '42', ob_get_clean());
check('idle', 1, $pool->stats()->idle());
