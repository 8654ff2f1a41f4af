<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$job = ['pool' => ['maxSize' => 1]];

// While a request has the only permit, a CLI worker must not get one.
$checkShared = function (Sandbox $box, Fpm $fpm) use ($job): void {
    [$worker, $gate] = [$box->worker($job['pool']), $box->gate()];
    $request = $fpm->send($job + ['holdUntil' => $gate->path]);
    $worker->await('inUse', 1);
    Check::same(false, $worker->call('tryAcquire'), 'a try');
    $gate->open();
    Check::same($box->user, $request->result()['user'], "FPM's user");
    $worker->call('acquire');
};

$checkPrivate = function (Sandbox $box): void {
    foreach ([$box->folder => 0700, $box->poolFile() => 0600] as $path => $mode) {
        Check::same([$box->user, $mode], [fileowner($path), fileperms($path) & 0777], "the owner and mode of $path");
    }
};

// Spoils a folder that has been used, and expects the cause from FPM and from the command line.
$refused = fn (string $cause, callable $spoil): callable => function (Sandbox $box) use ($job, $cause, $spoil): void {
    $box->worker($job['pool'])->quit();
    $path = $spoil($box);
    foreach ([$box->fpm(1)->send($job)->outcome(), $box->worker()->refusal('open', $job['pool'])] as $error) {
        Check::contains('SharedException', (string) $error);
        Check::contains("\"$path\" $cause", $error);
    }
};

$giveAway = fn (string $path): string => posix_geteuid() === 0 && chown($path, 0)
    ? $path
    : throw new Skipped('only root can give a file away');
$protect = fn (string $path, int $mode): string => chmod($path, $mode) ? $path : '';

return [
    'the default is shared from under a private /tmp' => function (Sandbox $box) use ($checkShared, $checkPrivate) {
        if (!getenv('LANEPOOL_PRIVATE_SHM')) {
            throw new Skipped('unshare -m is not permitted');
        }
        $box->folder = '';
        $fpm = $box->fpm(2, launcher: ['unshare', '-m', 'sh', '-c', 'mount -t tmpfs tmpfs /tmp && exec "$@"', 'sh']);
        Check::contains(' /tmp ', file_get_contents("/proc/{$fpm->workers()[0]}/mounts"));
        $checkShared($box, $fpm);
        $box->folder = "/dev/shm/lanepool-$box->user";
        $checkPrivate($box);
    },

    'php_admin_value chooses it' => function (Sandbox $box) use ($checkShared, $checkPrivate): void {
        $checkShared($box, $box->fpm(2, ['env[LANEPOOL_DIR]' => "$box->home/ignored"]));
        $checkPrivate($box);
        Check::same(false, file_exists("$box->home/ignored"), "the environment's folder exists");
    },

    'the environment chooses it' => function (Sandbox $box) use ($checkShared): void {
        [$folder, $box->folder] = [$box->folder, ''];
        $fpm = $box->fpm(2, ['env[LANEPOOL_DIR]' => $folder]);
        $box->folder = $folder;
        $checkShared($box, $fpm);
    },

    'another folder is another budget' => function (Sandbox $box) use ($job): void {
        $box->worker($job['pool'])->call('acquire');
        $box->folder = "$box->home/other";
        $box->fpm(1)->send($job)->result();
    },

    'an unwritable file' => $refused(
        'is not readable and writable: its mode is 0400',
        fn (Sandbox $box) => $protect($box->poolFile(), 0400),
    ),
    'an unwritable folder' => $refused(
        'is not readable and writable: its mode is 0500',
        function (Sandbox $box) use ($protect): string {
            // Or an ordinary user could not clean up.
            unlink($box->poolFile());
            array_map(unlink(...), glob("$box->folder/*"));
            return $protect($box->folder, 0500);
        },
    ),
    'a folder that cannot be made' => $refused('cannot be made: Permission denied', function (Sandbox $box): string {
        mkdir("$box->home/closed", 0555);
        return $box->folder = "$box->home/closed/pools";
    }),
    'a folder that others can read' => $refused(
        'is not private: its mode is 0755',
        fn (Sandbox $box) => $protect($box->folder, 0755),
    ),
    "another user's file" => $refused('belongs to user 0', fn (Sandbox $box) => $giveAway($box->poolFile())),
    "another user's folder" => $refused('belongs to user 0', fn (Sandbox $box) => $giveAway($box->folder)),
];
