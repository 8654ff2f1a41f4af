<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** One HTTP request and its response, by FastCGI. Unlike Request, it has a body and takes any reply. */
final class Page
{
    private const BEGIN = 1;
    private const END = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const RESPONDER = 1;

    /** @var resource */
    public readonly mixed $socket;
    /** These three are set once it has ended. */
    public readonly int $status;
    public readonly string $headers;
    public readonly string $body;

    public readonly string $uri;
    private string $received = '';

    /** @param array<string, string> $variables */
    public function __construct(string $address, array $variables, string $content)
    {
        $pairs = '';
        foreach ($variables as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $record = fn (int $type, string $body = ''): string => pack('CCnnxx', 1, $type, 1, strlen($body)) . $body;
        $this->uri = $variables['REQUEST_URI'];
        $this->socket = stream_socket_client($address);
        fwrite($this->socket, $record(self::BEGIN, pack('nx6', self::RESPONDER))
            . $record(self::PARAMS, $pairs) . $record(self::PARAMS)
            . ($content === '' ? '' : $record(self::STDIN, $content)) . $record(self::STDIN));
        stream_set_blocking($this->socket, false);
    }

    /** Reads what has arrived, and says whether the response is complete. */
    public function poll(): bool
    {
        if (!isset($this->status)) {
            $this->received .= stream_get_contents($this->socket);
            if (feof($this->socket)) {
                fclose($this->socket);
                $this->decode();
            }
        }
        return isset($this->status);
    }

    /** Waits for the response, which must have this status and contain these texts. */
    public function expect(int $status, string ...$texts): self
    {
        Check::eventually(true, $this->poll(...), "$this->uri has answered");
        $excerpt = substr(strip_tags($this->body), -500);
        Check::that($this->status === $status, "$this->uri gave status $this->status: $excerpt");
        foreach ($texts as $text) {
            Check::that(str_contains($this->body, $text), "$this->uri lacks '$text': $excerpt");
        }
        return $this;
    }

    /** The first group of a pattern that the body must match. */
    public function find(string $pattern): string
    {
        Check::that(preg_match($pattern, $this->body, $match) === 1, "$this->uri does not match $pattern");
        return $match[1];
    }

    private function decode(): void
    {
        $streams = [];
        for ($at = 0; $at + 8 <= strlen($this->received); $at += 8 + $length + $padding) {
            ['t' => $type, 'l' => $length, 'p' => $padding] = unpack('x/Ct/x2/nl/Cp', $this->received, $at);
            $streams[$type] = ($streams[$type] ?? '') . substr($this->received, $at + 8, $length);
        }
        $this->received = '';
        Check::that(isset($streams[self::END]), "the worker died during $this->uri");
        [$this->headers, $this->body] = explode("\r\n\r\n", $streams[self::STDOUT], 2);
        $this->status = preg_match('/^Status: (\d+)/m', $this->headers, $match) ? (int) $match[1] : 200;
    }
}
