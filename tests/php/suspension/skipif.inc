<?php

declare(strict_types=1);

require __DIR__ . '/../auto_pool/drivers.inc';
require strtr(__DIR__, ['/suspension' => '/fibers']) . '/revolt.inc';

if (servers()) {
    skipUnlessRunnable();
} else {
    echo 'skip no database server, or no driver for one';
}
