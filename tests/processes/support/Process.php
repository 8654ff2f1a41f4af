<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** A child process, which is killed at the latest when this is freed. */
final class Process
{
    public readonly int $pid;
    /** @var resource */
    public readonly mixed $input;
    /** @var resource */
    public readonly mixed $output;
    /** @var resource|null */
    private mixed $handle;

    /** @param list<string> $command */
    public function __construct(array $command, string $errorLog)
    {
        $this->handle = proc_open($command, [['pipe', 'r'], ['pipe', 'w'], ['file', $errorLog, 'a']], $pipes, '/');
        [$this->input, $this->output] = $pipes;
        $this->pid = proc_get_status($this->handle)['pid'];
    }

    public function __destruct()
    {
        $this->kill();
    }

    public function isRunning(): bool
    {
        return $this->handle && proc_get_status($this->handle)['running'];
    }

    public function signal(int $signal): void
    {
        if ($this->isRunning()) {
            posix_kill($this->pid, $signal);
        }
    }

    /** Returns once every thread has stopped. */
    public function stop(): void
    {
        $this->signal(SIGSTOP);
        pcntl_waitpid($this->pid, $status, WUNTRACED);
    }

    /** Returns once it is dead. */
    public function kill(): void
    {
        if ($this->handle) {
            $this->signal(SIGKILL);
            proc_close($this->handle);
            $this->handle = null;
        }
    }

    public function awaitExit(): void
    {
        Check::eventually(false, $this->isRunning(...), "process $this->pid runs");
    }

    /** @return list<int> */
    public function children(): array
    {
        $isChild = fn (int $pid): bool => (int) (self::status($pid)[1] ?? 0) === $this->pid && self::isAlive($pid);
        return array_values(array_filter(array_map(intval(...), scandir('/proc')), $isChild));
    }

    public static function isAlive(int $pid): bool
    {
        return !in_array(self::status($pid)[0] ?? 'X', ['X', 'Z'], true);
    }

    public static function isStopped(int $pid): bool
    {
        return (self::status($pid)[0] ?? '') === 'T';
    }

    /** @return list<string> The state, the parent's id and so on; nothing if there is no such process. */
    private static function status(int $pid): array
    {
        $fields = strrchr((string) @file_get_contents("/proc/$pid/stat"), ')');
        return $fields ? explode(' ', substr($fields, 2)) : [];
    }
}
