<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** One FastCGI request, on a connection of its own. The script answers as a Worker does. */
final class Request
{
    private const BEGIN = 1;
    private const END = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const STDERR = 7;
    private const RESPONDER = 1;

    /** The error of a request whose worker ended before it did. */
    public const DROPPED = 'the connection was dropped';

    /** @var resource */
    public readonly mixed $socket;
    /** These three are set once it has ended. */
    public readonly mixed $value;
    public readonly ?string $error;
    public readonly float $ms;

    private readonly float $start;
    private string $received = '';

    /** @param array<string, string> $variables */
    public function __construct(string $address, array $variables)
    {
        $pairs = '';
        foreach ($variables as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $record = fn (int $type, string $body = ''): string => pack('CCnnxx', 1, $type, 1, strlen($body)) . $body;
        $this->start = Clock::ms();
        $this->socket = stream_socket_client($address);
        // If the worker has been killed already, the read says so.
        @fwrite($this->socket, $record(self::BEGIN, pack('nx6', self::RESPONDER))
            . $record(self::PARAMS, $pairs) . $record(self::PARAMS) . $record(self::STDIN));
        stream_set_blocking($this->socket, false);
    }

    /** Reads what has arrived, and says whether the request has ended. */
    public function poll(): bool
    {
        if (!isset($this->ms)) {
            $this->received .= @stream_get_contents($this->socket);
            if (feof($this->socket)) {
                // FPM waits for this, and a child of ours may have inherited the socket.
                @stream_socket_shutdown($this->socket, STREAM_SHUT_RDWR);
                fclose($this->socket);
                $this->ms = Clock::ms() - $this->start;
                [$this->value, $this->error] = $this->decode();
            }
        }
        return isset($this->ms);
    }

    /** Waits for it to succeed. */
    public function result(): mixed
    {
        Check::same(null, $this->outcome(), "the request's error");
        return $this->value;
    }

    /** Waits for it to end, and returns its error if it had one. */
    public function outcome(): ?string
    {
        Check::eventually(true, $this->poll(...), 'the request has ended');
        return $this->error;
    }

    /** @return array{mixed, ?string} */
    private function decode(): array
    {
        $streams = [];
        for ($at = 0; $at + 8 <= strlen($this->received); $at += 8 + $length + $padding) {
            ['t' => $type, 'l' => $length, 'p' => $padding] = unpack('x/Ct/x2/nl/Cp', $this->received, $at);
            $streams[$type] = ($streams[$type] ?? '') . substr($this->received, $at + 8, $length);
        }
        if (!isset($streams[self::END])) {
            return [null, self::DROPPED];
        }
        $output = $streams[self::STDOUT] ?? '';
        $reply = json_decode(explode("\r\n\r\n", $output, 2)[1] ?? '', true) ?? ['error' => "not a reply: $output"];
        return [$reply['value'] ?? null, $streams[self::STDERR] ?? $reply['error'] ?? null];
    }
}
