<?php

// invalidate() retires other threads' slots: idle ones at once, leased ones on return.

declare(strict_types=1);

namespace Host;

require __DIR__ . '/../support/all.inc';

scenario(
    peak: 2,
    main: function (): void {
        start('worker');
        await('ready');
        pool(2)->invalidate();
        same(value('destroyed'), 0);
        add('invalidated');
    },
    worker: function (): void {
        $pool = pool(2);
        $leased = $pool->acquire();
        same(borrow($pool), 2);
        add('ready');
        await('invalidated');

        $new = $pool->acquire();
        same($new->get()->touch(), 3);
        same($leased->get()->touch(), 1);
        $leased->release();
        same(value('destroyed'), 2);
        same(borrow($pool), 4);
    },
);
