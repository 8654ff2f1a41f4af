<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Carries PHP values between the harness and a host. */
final class Channel
{
    /** @param resource $socket */
    public function __construct(private readonly mixed $socket, int $timeoutSeconds)
    {
        stream_set_timeout($socket, $timeoutSeconds);
    }

    /** @param list<mixed> $message */
    public function send(array $message): void
    {
        $bytes = serialize($message);
        // If the other side has died, the next read says so.
        @fwrite($this->socket, pack('N', strlen($bytes)) . $bytes);
    }

    /** @return list<mixed>|null Null if the other side has gone or hangs. */
    public function receive(): ?array
    {
        $header = (string) @stream_get_contents($this->socket, 4);
        return strlen($header) === 4 ? unserialize(stream_get_contents($this->socket, unpack('N', $header)[1])) : null;
    }
}
