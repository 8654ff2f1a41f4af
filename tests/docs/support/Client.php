<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;

/** The manual's network client. */
final class Client
{
    public static ?Closure $afterSend = null;
    /** @var resource */
    public mixed $stream;

    public function __construct(string $address)
    {
        $this->stream = stream_socket_client($address);
    }

    public function send(string $line): void
    {
        fwrite($this->stream, "$line\n");
        self::$afterSend?->__invoke();
    }
}
