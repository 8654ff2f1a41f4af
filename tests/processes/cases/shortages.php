<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// Workers that the system refuses a thread, descriptors or /dev/null.

$withoutNull = function (Sandbox $box): array {
    if (!getenv('LANEPOOL_PRIVATE_SHM')) {
        throw new Skipped('unshare -m is not permitted');
    }
    // As after a shell's `>/dev/null` in a chroot.
    touch($file = "$box->home/null");
    chmod($file, 0666);
    return [$file, ['unshare', '-m', 'sh', '-c', 'mount --bind "$0" /dev/null && exec "$@"', $file]];
};

return [
    'no thread is one line in the log' => function (Sandbox $box): void {
        $worker = $box->worker();
        $worker->call('limit', POSIX_RLIMIT_NPROC, 1);
        foreach ([1, 0] as $lines) {
            $worker->call('open', ['maxSize' => 1]);
            $worker->call('work');
            $text = 'Lanepool: the maintenance thread cannot be started: Resource temporarily unavailable';
            Check::same($lines, $box->takeLines($text), 'lines in the log');
        }
    },

    '500 names leave PHP descriptors, and too many are refused' => function (Sandbox $box): void {
        $worker = $box->worker();
        $worker->call('limit', POSIX_RLIMIT_NOFILE, 1024);
        ['names' => $names, 'error' => $error, 'spare' => $spare] = $worker->call('openAllNames');
        // The worker may have inherited a few descriptors.
        Check::that($names >= 490 && $spare >= 11, "$names names, and $spare descriptors left");
        Check::contains("limit of 1024 descriptors (ulimit -n): it has pools of $names names open", $error);
    },

    ...Database::each('a session moves without /dev/null', function (Sandbox $box, Database $db) use ($withoutNull) {
        [$file, $launcher] = $withoutNull($box);
        $site = Sharer::site($db->account(1));
        $workers = [$box->worker(launcher: $launcher), $box->worker(launcher: $launcher)];
        array_map(fn (Worker $it) => $it->call('openSite', $site), $workers);
        $visit = fn (int $turn): array => $workers[$turn % 2]->call('run', $db->sessionId());
        array_map($visit, [0, 1]);
        Check::same(array_fill(0, 4, $visit(0)), array_map($visit, [1, 2, 3, 4]), 'the sessions');
        array_map(fn (Worker $it) => $it->quit(), $workers);
        Check::same('', file_get_contents($file), 'what was written to the file');
    }),
];
