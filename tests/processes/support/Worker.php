<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/**
 * A process that runs commands: app/Agent.php, or member.c. Between them it sleeps in a read, out of
 * the pool's reach. A command is a line of JSON, and so is its reply.
 */
final class Worker
{
    public function __construct(public readonly Process $process)
    {
    }

    public function send(string $command, mixed ...$arguments): void
    {
        fwrite($this->process->input, json_encode([$command, ...$arguments]) . "\n");
    }

    /** The reply to the oldest command that has had none. */
    public function receive(): mixed
    {
        $reply = $this->read();
        Check::same(null, $reply['error'] ?? null, "the error of worker {$this->process->pid}");
        return $reply['value'];
    }

    public function call(string $command, mixed ...$arguments): mixed
    {
        $this->send($command, ...$arguments);
        return $this->receive();
    }

    /** Runs a command that must fail, and returns the exception's class and message. */
    public function refusal(string $command, mixed ...$arguments): string
    {
        $error = $this->errorOf($command, ...$arguments);
        Check::that($error !== null, "$command succeeded");
        return $error;
    }

    /** Runs a command, and returns the class and message of its exception if it throws one. */
    public function errorOf(string $command, mixed ...$arguments): ?string
    {
        $this->send($command, ...$arguments);
        return $this->read()['error'] ?? null;
    }

    /** Waits until one of the pool's statistics has a value. */
    public function await(string $statistic, int $value): void
    {
        Check::eventually($value, fn (): int => $this->call('stats')[$statistic], $statistic);
    }

    /** Lets the script end normally. */
    public function quit(): void
    {
        fclose($this->process->input);
        $this->process->awaitExit();
    }

    /** @return array{value?: mixed, error?: string} */
    private function read(): array
    {
        [$streams, $none] = [[$this->process->output], null];
        $isReady = stream_select($streams, $none, $none, intdiv(2 * Clock::PATIENCE_MS, 1000)) === 1;
        Check::that($isReady, "worker {$this->process->pid} hangs");
        $line = fgets($this->process->output);
        Check::that($line !== false, "worker {$this->process->pid} has died");
        return json_decode($line, true, flags: JSON_THROW_ON_ERROR);
    }
}
