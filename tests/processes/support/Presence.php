<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/**
 * Tells whether an FPM worker is in a request. Between requests it takes a spin lock of FPM's own,
 * and a kill there hangs the master for good.
 */
final class Presence
{
    /** @return resource The script keeps it, for PHP to close at the end of the request. */
    public static function show(string $folder): mixed
    {
        $file = fopen("$folder/" . getmypid(), 'ce');
        flock($file, LOCK_EX);
        return $file;
    }

    /** Stops a worker wherever it is. Outside a request it goes on again, and this returns false. */
    public static function stopInRequest(string $folder, int $pid): bool
    {
        posix_kill($pid, SIGSTOP);
        Check::eventually(true, fn () => Process::isStopped($pid), "worker $pid has stopped");
        $isInRequest = is_file("$folder/$pid") && !flock(fopen("$folder/$pid", 're'), LOCK_SH | LOCK_NB);
        if (!$isInRequest) {
            posix_kill($pid, SIGCONT);
        }
        return $isInRequest;
    }
}
