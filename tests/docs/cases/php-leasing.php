<?php

declare(strict_types=1);

// EXAMPLE docs/php.md: acquireTimeout(100)

check('rows', [1], array_column($rows, 0));
check('tables', 't', (new PDO('sqlite:app.db'))->query('SELECT name FROM sqlite_master')->fetchColumn());
check('in use and idle', [0, 1], [$pool->stats()->inUse(), $pool->stats()->idle()]);
