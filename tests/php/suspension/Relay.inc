<?php

declare(strict_types=1);

namespace Suspension;

/**
 * A way to the server that is served by a task of this process, a few bytes at each turn of the loop.
 * So a call that goes through it returns only if it suspends at each of its waits.
 */
final class Relay
{
    /** What a DSN has to end with. */
    public readonly string $dsn;
    public bool $isSilent = false;
    public int $accepted = 0;

    private mixed $listener;
    private array $sockets = [];
    private array $peers = [];
    private array $unsent = [];

    public function __construct()
    {
        $this->listener = stream_socket_server('tcp://127.0.0.1:0');
        $this->dsn = ';port=' . explode(':', stream_socket_get_name($this->listener, false))[1];
        $port = part('port');
        spawn(function () use ($port): void {
            for (; $this->listener; pause()) {
                $this->isSilent ? usleep(500) : $this->serve($port);
            }
        });
    }

    public function connections(): int
    {
        return intdiv(count($this->sockets), 2);
    }

    public function stop(): void
    {
        $this->listener = null;
        $this->sockets = $this->peers = [];
    }

    private function serve(string $port): void
    {
        [$ready, $none] = [[$this->listener, ...$this->sockets], null];
        stream_select($ready, $none, $none, 0, 500);
        foreach ($ready as $from) {
            $from === $this->listener ? $this->accept($port) : $this->read($from);
        }
        foreach (array_filter(array_intersect_key($this->unsent, $this->sockets), 'strlen') as $to => $bytes) {
            $this->unsent[$to] = substr($bytes, (int) @fwrite($this->sockets[$to], $bytes));
        }
    }

    private function accept(string $port): void
    {
        $pair = [stream_socket_accept($this->listener), stream_socket_client("tcp://127.0.0.1:$port")];
        foreach ($pair as $side => $socket) {
            stream_set_blocking($socket, false);
            $this->sockets[(int) $socket] = $socket;
            $this->peers[(int) $socket] = (int) $pair[1 - $side];
            $this->unsent[(int) $socket] = '';
        }
        $this->accepted++;
    }

    private function read(mixed $from): void
    {
        $to = $this->peers[(int) $from];
        $bytes = (string) @stream_socket_recvfrom($from, 50_000);
        $this->unsent[$to] .= $bytes;
        if ($bytes === '' && $this->unsent[$to] === '') {
            unset($this->sockets[(int) $from], $this->sockets[$to]);
        }
    }
}
