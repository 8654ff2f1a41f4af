<?php

declare(strict_types=1);

require __DIR__ . '/../auto_pool/drivers.inc';
require strtr(__DIR__, ['/suspension' => '/fibers']) . '/revolt.inc';

if (onRevolt() && getenv('VALGRIND_OPTS') && getenv('THOROUGH') !== '1') {
    echo 'skip valgrind has this case on the example loop, and with THOROUGH=1 on Revolt too';
} elseif (servers()) {
    skipUnlessRunnable();
} else {
    echo 'skip no database server, or no driver for one';
}
