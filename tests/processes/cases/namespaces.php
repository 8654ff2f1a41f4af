<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// What a container does to a worker: its own process ids, network and IPC, and the folder as a volume.

$contained = function (Sandbox $box): Worker {
    $unshare = ['unshare', '--mount', '--net', '--ipc', '--pid', '--kill-child'];
    exec(implode(' ', $unshare) . ' true 2>&1', result_code: $status);
    if ($status !== 0) {
        throw new Skipped('unshare is not permitted');
    }
    [$outside, $box->folder] = [$box->folder, "$box->home/volume"];
    mkdir($box->folder);
    $mount = ['sh', '-c', 'mount --bind "$1" "$2" && shift 2 && exec "$@"', 'sh', $outside, $box->folder];
    $worker = $box->worker(launcher: [...$unshare, ...$mount]);
    $box->folder = $outside;
    return $worker;
};

return [
    'a contained worker shares the budget' => function (Sandbox $box) use ($contained): void {
        $outside = $box->worker(['maxSize' => 1]);
        $inside = $contained($box);
        $inside->call('open', ['maxSize' => 1]);
        $outside->call('acquire');
        $inside->send('acquire');
        $outside->await('waiting', 1);
        $outside->call('release');
        $inside->receive();
        Check::contains('OperationTimeoutException', $outside->refusal('acquire', 200));
        $inside->process->kill();
        $outside->call('acquire');
    },

    'a contained worker sees that the file was deleted' => function (Sandbox $box) use ($contained): void {
        $box->worker(['maxSize' => 1])->call('acquire');
        unlink($box->poolFile());
        Check::contains('was deleted or replaced', $contained($box)->refusal('open', ['maxSize' => 1]));
    },
];
