<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Closure;
use Lanepool\Tests\Check;

/** The harness's end of a Host. */
final class Link
{
    public readonly int $pid;
    private bool $hasEnded = false;

    /** @param Closure(int): bool $awaitEnd Waits for the host to end, and says whether a signal ended it. */
    public function __construct(private readonly Channel $channel, Source $source, private readonly Closure $awaitEnd)
    {
        [$this->pid] = $channel->receive();
        $channel->send([$source]);
    }

    public function call(string $command, Plan|int $task, ?Step $step = null): mixed
    {
        $this->channel->send([$command, $task, $step]);
        $reply = $this->channel->receive();
        Check::that($reply !== null, 'the process has died, or hangs');
        return $reply[0];
    }

    /** Ends a task that takes the host with it, or with null only the host. */
    public function finish(?Plan $task): void
    {
        $this->channel->send([$task ? 'end' : 'quit', $task, null]);
        Check::that($this->channel->receive() === null, 'the process goes on after its end');
        $wasSignalled = ($this->awaitEnd)($this->pid);
        $this->hasEnded = true;
        Check::same($task?->ending === Ending::Sigkill, $wasSignalled, 'a signal ended the process');
    }

    public function kill(): void
    {
        if (!$this->hasEnded) {
            $this->hasEnded = true;
            posix_kill($this->pid, SIGKILL);
            ($this->awaitEnd)($this->pid);
        }
    }
}
