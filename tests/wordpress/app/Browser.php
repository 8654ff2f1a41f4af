<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** A visitor with cookies, and the web server that would pass its requests to php-fpm. */
final class Browser
{
    /** Only a name in links and cookies: nothing connects to it. */
    private const HOST = '127.0.0.1';

    /** @var array<string, string> Each is `name=value`, by its name. */
    private array $cookies = [];

    public function __construct(private readonly string $address, private readonly string $root)
    {
    }

    /**
     * Begins a GET, or with a form a POST.
     *
     * @param array<string, string> $form
     */
    public function send(string $uri, array $form = []): Page
    {
        [$path, $query] = explode('?', $uri, 2) + [1 => ''];
        $script = str_ends_with($path, '/') ? "{$path}index.php" : $path;
        $content = http_build_query($form);
        return new Page($this->address, [
            'REQUEST_METHOD' => $form ? 'POST' : 'GET',
            'REQUEST_URI' => $uri,
            'QUERY_STRING' => $query,
            'SCRIPT_NAME' => $script,
            'SCRIPT_FILENAME' => $this->root . $script,
            'DOCUMENT_ROOT' => $this->root,
            'SERVER_PROTOCOL' => 'HTTP/1.1',
            'SERVER_SOFTWARE' => 'test',
            'SERVER_NAME' => self::HOST,
            'SERVER_PORT' => '80',
            'REMOTE_ADDR' => self::HOST,
            'HTTP_HOST' => self::HOST,
            'HTTP_COOKIE' => implode('; ', $this->cookies),
            'CONTENT_TYPE' => $form ? 'application/x-www-form-urlencoded' : '',
            'CONTENT_LENGTH' => (string) strlen($content),
        ], $content);
    }

    /**
     * Waits for a page with this status, and keeps its cookies.
     *
     * @param array<string, string> $form
     */
    public function open(string $uri, array $form = [], int $status = 200): Page
    {
        $page = $this->send($uri, $form)->expect($status);
        preg_match_all('/^Set-Cookie: (([^=]+)=[^;\r]*)/mi', $page->headers, $cookies);
        $this->cookies = array_combine($cookies[2], $cookies[1]) + $this->cookies;
        return $page;
    }
}
