<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** One test's files and processes. Under root the workers are the user nobody. */
final class Sandbox
{
    /** The workers' user. */
    public readonly int $user;
    /** A folder of theirs, for anything. */
    public readonly string $home;
    /** Their `lanepool.dir`, which does not exist at first. With '' it is left unset. */
    public string $folder;

    private readonly int $group;
    private readonly string $log;
    /** @var list<Process|Fpm|Gate> */
    private array $started = [];

    public function __construct()
    {
        $nobody = posix_geteuid() === 0 ? posix_getpwnam('nobody') : [];
        $this->user = $nobody['uid'] ?? posix_geteuid();
        $this->group = $nobody['gid'] ?? posix_getegid();
        $this->home = dirname(__DIR__) . '/' . bin2hex(random_bytes(4));
        $this->folder = "$this->home/pools";
        mkdir($this->home);
        chown($this->home, $this->user);
        $this->log = $this->file();
    }

    /**
     * @param array<string, mixed>|null $pool The arguments of a Tenant, which it opens.
     * @param list<string> $launcher A command that executes its arguments.
     * @param array<string, string|int> $ini
     */
    public function worker(?array $pool = null, array $launcher = [], array $ini = [], string $app = 'worker'): Worker
    {
        $ini += $this->folder ? ['lanepool.dir' => $this->folder] : [];
        $settings = array_map(fn (string $name): string => "-d$name=$ini[$name]", array_keys($ini));
        $script = dirname(__DIR__) . "/app/$app.php";
        $worker = $this->start([PHP_BINARY, '-n', '-c', php_ini_loaded_file(), ...$settings, $script], $launcher);
        if ($pool !== null) {
            $worker->call('open', $pool);
        }
        return $worker;
    }

    /** A worker that is there for its statistics: its figure never lowers the limit. */
    public function observer(): Worker
    {
        return $this->worker(['maxSize' => 4096]);
    }

    public function workerInC(int $maxSize): Worker
    {
        $program = dirname(__DIR__) . '/member';
        $worker = $this->start(['env', "LANEPOOL_DIR=$this->folder", $program, Tenant::NAME, (string) $maxSize]);
        $worker->receive();
        return $worker;
    }

    /**
     * @param array<string, string|int> $settings
     * @param list<string> $launcher
     */
    public function fpm(int $size, array $settings = [], array $launcher = []): Fpm
    {
        $settings += ['user' => $this->user, 'group' => $this->group, 'php_admin_value[error_log]' => $this->log];
        $settings += $this->folder ? ['php_admin_value[lanepool.dir]' => $this->folder] : [];
        $script = dirname(__DIR__) . '/app/request.php';
        return $this->started[] = new Fpm($this->file() . '.fpm', $script, $size, $settings, $launcher);
    }

    public function gate(): Gate
    {
        return $this->started[] = new Gate($this->file());
    }

    public function census(): Census
    {
        return new Census($this->file());
    }

    /** The path of the pool's file. */
    public function poolFile(): string
    {
        $files = glob("$this->folder/*.pool");
        Check::same(1, count($files), "pool files in $this->folder");
        return $files[0];
    }

    /** Checks that exactly `$limit` permits can be held at once. */
    public function checkCapacity(int $limit): void
    {
        $worker = $this->worker(['maxSize' => $limit + 1]);
        $limiter = $this->worker(['maxSize' => $limit]);
        for ($held = 0; $held < $limit; $held++) {
            $worker->call('acquire');
        }
        Check::same(false, $worker->call('tryAcquire'), 'a try beyond the limit');
        $worker->quit();
        $limiter->quit();
    }

    /** What the workers have logged, and the crashes that FPM has seen. */
    public function errors(): string
    {
        $logs = array_map(fn (object $it): string => $it instanceof Fpm ? $it->log() : '', $this->started);
        preg_match_all('/.*SIG(SEGV|BUS|ABRT|ILL).*\n/', implode($logs), $crashes);
        return file_get_contents($this->log) . implode($crashes[0]);
    }

    /** Removes the lines that the test expects from the workers' log, and counts them. */
    public function takeLines(string $text): int
    {
        $others = array_filter($all = file($this->log), fn (string $it): bool => !str_contains($it, $text));
        file_put_contents($this->log, $others);
        return count($all) - count($others);
    }

    public function close(): void
    {
        while ($next = array_pop($this->started)) {
            match ($next::class) {
                Process::class => $next->kill(),
                Fpm::class => $next->stop(),
                Gate::class => $next->open(),
            };
        }
    }

    /**
     * @param list<string> $command
     * @param list<string> $launcher
     */
    private function start(array $command, array $launcher = []): Worker
    {
        $asUser = ['setpriv', "--reuid=$this->user", "--regid=$this->group", '--clear-groups', '--pdeathsig=keep'];
        $command = posix_geteuid() === 0 ? [...$asUser, ...$command] : $command;
        return new Worker($this->started[] = new Process([...$launcher, ...$command], $this->log));
    }

    private function file(): string
    {
        $path = tempnam($this->home, '');
        chown($path, $this->user);
        return $path;
    }
}
