<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Counts the evidence that one runner's pools did pool, without which equal results would prove nothing. */
final class Reuse
{
    /** With fewer programs than this, chance alone may leave a count at 0. */
    private const ENOUGH = 40;

    private int $programs = 0;
    private int $reused = 0;
    private int $moved = 0;
    private int $sharing = 0;
    private int $answered = 0;
    private int $refused = 0;
    /** @var array<int, array{object, int}> The session and the process that last saw each backend. */
    private array $backends = [];

    public function noteBackend(int $backend, object $session, int $pid): void
    {
        [$lastSession, $lastPid] = $this->backends[$backend] ?? [$session, $pid];
        $this->reused += (int) ($lastSession !== $session);
        $this->moved += (int) ($lastPid !== $pid);
        $this->backends[$backend] = [$session, $pid];
    }

    /** Notes a session's first statement on SQLite, which has no backend ids. */
    public function noteLoan(bool $wasOpen): void
    {
        $this->reused += (int) $wasOpen;
    }

    public function noteAnswer(): void
    {
        $this->answered++;
    }

    /** @param bool $canMove Whether the pool had more workers than permits, and let its connections move. */
    public function noteProgram(int $refusals, bool $canMove): void
    {
        $this->programs++;
        $this->refused += $refusals;
        $this->sharing += (int) $canMove;
    }

    /** Forgets the backends, since the kernel may give their ids to new ones. */
    public function endRound(): void
    {
        $this->backends = [];
    }

    /** What should have been seen by now, and was not. */
    public function lack(bool $mustReuse): ?string
    {
        return match (true) {
            $this->programs < self::ENOUGH => null,
            $mustReuse && $this->reused === 0 => 'no connection was used again',
            $this->sharing >= self::ENOUGH && $this->moved === 0 => 'no connection moved',
            $this->refused >= self::ENOUGH && $this->answered === 0 => 'transaction mode refused everything',
            default => null,
        };
    }

    public function __toString(): string
    {
        return "$this->programs programs, $this->reused reuses and $this->moved moves seen, "
            . "$this->refused refusals to $this->answered answers";
    }
}
