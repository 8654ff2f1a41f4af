<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Closure;
use Lanepool\Tests\Check;
use Lanepool\Tests\Clock;
use Lanepool\Tests\Fpm;
use Lanepool\Tests\Request;
use Lanepool\Tests\Sandbox;
use Lanepool\Tests\Worker;

/** Starts hosts: forked processes, and requests to php-fpm. */
final class Launcher
{
    private readonly string $address;
    /** @var resource */
    private readonly mixed $listener;
    private readonly Worker $forker;
    /** @var array<string, Fpm> A master for each worker, so that a program decides which worker serves a request. */
    private array $masters = [];
    /** @var array<string, int> The process id of each FPM worker that may be keeping connections. */
    private array $used = [];

    public function __construct(private readonly Sandbox $box)
    {
        $this->forker = $box->worker();
        $this->address = "unix://$box->home/harness";
        $this->listener = stream_socket_server($this->address);
        chown("$box->home/harness", $box->user);
    }

    public function process(Source $source): Link
    {
        $pid = $this->forker->call('fork', $this->address);
        return $this->accept($source, fn (): bool => $this->forker->call('reap', $pid) !== 0);
    }

    /** @param array<string, int> $ini The same for each request, until the workers are replaced. */
    public function request(Source $source, int $number, array $ini): Link
    {
        $worker = $ini ? "$number with auto_pool" : "$number";
        $variables = ['PHP_ADMIN_VALUE' => http_build_query($ini, arg_separator: "\n")];
        $request = ($this->masters[$worker] ??= $this->box->fpm(1))->send(['address' => $this->address], $variables);
        $link = $this->accept($source, function (int $pid) use ($request, $worker): bool {
            while (!$request->poll()) {
                [$sockets, $none] = [[$request->socket], null];
                $isReady = stream_select($sockets, $none, $none, intdiv(Clock::PATIENCE_MS, 1000)) === 1;
                Check::that($isReady, 'a request does not end');
            }
            if ($request->error === Request::DROPPED) {
                unset($this->used[$worker]);
                self::awaitDeath($pid);
            }
            return $request->error === Request::DROPPED;
        });
        $this->used[$worker] = $link->pid;
        return $link;
    }

    /** Has the masters replace their workers, and so the pools that those keep. */
    public function replaceWorkers(): void
    {
        array_map(fn (int $pid) => posix_kill($pid, SIGKILL), $this->used);
        array_map(self::awaitDeath(...), $this->used);
        $this->used = [];
    }

    private function accept(Source $source, Closure $awaitEnd): Link
    {
        $seconds = intdiv(2 * Clock::PATIENCE_MS, 1000);
        return new Link(new Channel(stream_socket_accept($this->listener, $seconds), $seconds), $source, $awaitEnd);
    }

    /** A process has closed all its files only when its last thread has ended and its parent has reaped it. */
    private static function awaitDeath(int $pid): void
    {
        Check::eventually(false, fn (): bool => posix_kill($pid, 0), "worker $pid lives");
    }
}
