<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Lanepool\Tests\Fpm;

/** Four php-fpm workers that take turns at request.php, so each finds its caches cold. */
final class UnderFpm
{
    private readonly string $home;
    private readonly Fpm $fpm;

    public function __construct()
    {
        // Under root the workers are nobody, who may not be able to read the checkout.
        $user = posix_geteuid() === 0 ? posix_getpwnam('nobody') : posix_getpwuid(posix_geteuid());
        $this->home = '/dev/shm/lanepool-perf-' . bin2hex(random_bytes(8));
        mkdir($this->home);
        chown($this->home, $user['uid']);
        copy(__DIR__ . '/request.php', "$this->home/request.php");
        $settings = ['user' => $user['uid'], 'group' => $user['gid']];
        $settings['php_admin_value[lanepool.dir]'] = "$this->home/pools";
        $this->fpm = new Fpm("$this->home/fpm", "$this->home/request.php", 4, $settings);
    }

    public function __destruct()
    {
        $this->fpm->stop();
        exec('rm -r ' . escapeshellarg($this->home));
    }

    /** The median of the nanoseconds that the requests of one turn report. */
    public function median(string $pool, int $nanoseconds): int
    {
        $end = hrtime(true) + $nanoseconds;
        do {
            $times[] = $this->fpm->send([$pool])->result();
        } while (hrtime(true) < $end);
        sort($times);
        return $times[intdiv(count($times), 2)];
    }
}
