<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/**
 * Who has which session, without asking the pool. Each process appends to one file after it takes a
 * session and before it gives it back, so the file never shows a loan as longer than it was.
 */
final class Ledger
{
    public const TAKEN = '+';
    public const GIVEN_BACK = '-';
    /** Noted before the signal is sent. */
    public const KILLED = 'x';
    public const FORKED_IN_LOAN = 'f';
    public const FORKED_AFTER_LOAN = 'k';

    /** @var resource */
    private readonly mixed $file;
    /** @var resource|null */
    private mixed $reader = null;
    /** @var array<string, int> */
    private array $counts = [];

    public function __construct(public readonly string $path)
    {
        $this->file = fopen($path, 'ae');
    }

    /** A line of 32 bytes never spans two pages, so a kill cannot tear it. */
    public function note(string $event, int $session = 0, ?int $pid = null): void
    {
        fwrite($this->file, sprintf("%s %14d %14d\n", $event, $pid ?? getmypid(), $session));
    }

    /** How often these events have been noted so far. */
    public function count(string ...$events): int
    {
        $this->reader ??= fopen($this->path, 're');
        foreach (str_split(stream_get_contents($this->reader, null, 32 * array_sum($this->counts)), 32) as $line) {
            $this->counts[$line[0]] = ($this->counts[$line[0]] ?? 0) + 1;
        }
        return array_sum(array_intersect_key($this->counts, array_flip($events)));
    }

    /**
     * `shared` counts the loans of a session that another process still had. `peak` is the most sessions
     * at once that had been used and would be again, which leaves out those that were closing.
     *
     * @return array{shared: int, peak: int, sessions: int, moves: int, killedHolders: int}
     */
    public function audit(): array
    {
        [$held, $dead, $lastUser, $spans, $shared, $moves, $killedHolders] = [[], [], [], [], 0, 0, 0];
        foreach (file($this->path) as $at => $line) {
            [$event, $pid, $session] = sscanf($line, '%c %d %d');
            if ($event === self::TAKEN) {
                $shared += (int) in_array($session, $held, true);
                $moves += (int) (($lastUser[$session] ?? $pid) !== $pid);
                [$lastUser[$session], $spans[$session]] = [$pid, [$spans[$session][0] ?? $at, $at]];
                $held += isset($dead[$pid]) ? [] : [$pid => $session];
            } elseif ($event === self::KILLED) {
                $killedHolders += (int) isset($held[$pid]);
                $dead[$pid] = true;
                unset($held[$pid]);
            } elseif ($event === self::GIVEN_BACK) {
                unset($held[$pid]);
            }
        }
        $openAt = fn (int $at): int => count(array_filter($spans, fn (array $it) => $it[0] <= $at && $at <= $it[1]));
        [$peak, $sessions] = [max(array_map($openAt, array_column($spans, 0))), count($spans)];
        return compact('shared', 'peak', 'sessions', 'moves', 'killedHolders');
    }
}
