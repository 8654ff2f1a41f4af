<?php

// A thread's release wakes another's fibers through its descriptor, and that idle loop then sheds.

declare(strict_types=1);

namespace Host;

use Lanepool\Examples\FiberLoop;

use function Lanepool\setScheduler;

require __DIR__ . '/../support/all.inc';
require __DIR__ . '/../../../ffi/php/examples/FiberLoop.php';

scenario(
    peak: 1,
    main: function (): void {
        $pool = pool();
        $handle = $pool->acquire();
        start('looper');
        untilWaiting($pool, 3);
        $handle->release();
        await('idle');
        same(borrow($pool), 3);
    },
    looper: function (): void {
        setScheduler($loop = new FiberLoop());
        $pool = pool(destroy: function (Connection $connection) use ($loop): void {
            $connection->destroy();
            $loop->resume($loop);
        });
        $served = [];
        foreach ([1, 2, 3] as $number) {
            $loop->spawn(function () use ($pool, $number, &$served): void {
                $served[$number] = borrow($pool);
            });
        }
        $loop->run();
        same($served, [1 => 2, 2 => 2, 3 => 2]);

        // It sleeps in the loop, as a server does, until the destroy callback resumes it.
        $loop->keepAlive(true);
        add('idle');
        $loop->suspend($loop);
    },
);
