<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** tls-proxy.c, in front of a login's server. It shows the server's own certificate. */
final class TlsProxy
{
    /** Commands to a connection. */
    public const UPDATE_KEYS = 'u';
    public const REQUEST_UPDATE = 'r';
    public const SEND_TICKET = 't';
    /** From now on, do one of those three before and after each reply. */
    public const CHATTER = 'c';
    /** Take the client's next records twice, as if it had used their sequence numbers again. */
    public const REPEAT_INPUT = 'd';

    /** The same login, through the proxy. */
    public readonly Login $login;

    private readonly Process $process;
    private readonly string $log;
    private int $commands = 0;

    public function __construct(Sandbox $box, Login $login, public readonly string $cipher = 'TLS_AES_256_GCM_SHA384')
    {
        if (!is_file($program = dirname(__DIR__) . '/tls-proxy')) {
            throw new Skipped("pkg-config does not find OpenSSL 3's headers");
        }
        ['port' => $port, 'sslrootcert' => $certificate] = $login->settings;
        $server = [str_contains($login->api, 'pg') ? 'pgsql' : 'mysql', (string) $port];
        $this->log = tempnam($box->home, '');
        $tls = [$certificate, dirname($certificate) . '/tls.key', $cipher];
        $this->process = new Process([$program, ...$server, ...$tls], $this->log);
        $this->login = $login->with(port: (int) fgets($this->process->output));
        $this->checkRecords();
    }

    /** Gives a command to the only connection, or else to the next one. */
    public function send(string $command): void
    {
        fwrite($this->process->input, $command);
        $this->commands++;
    }

    /** Gives a command to the only connection, and waits until it has been carried out. */
    public function call(string $command): void
    {
        $this->send($command);
        Check::eventually($this->commands, fn (): int => count($this->events('obeyed')), 'commands carried out');
    }

    /** @return list<string> The details of each event of one kind. */
    public function events(string $kind): array
    {
        preg_match_all("/^$kind (.*)\n/m", file_get_contents($this->log), $found);
        return $found[1];
    }

    /** Checks that OpenSSL has accepted every record, once all the clients have gone. */
    public function checkRecords(): void
    {
        Check::eventually([], $this->process->children(...), "the proxy's connections");
        Check::same([], $this->events('failure'), "the proxy's failures");
    }
}
