<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/**
 * Counts what processes hold, without asking the pool. Each appends to one file after it takes and
 * before it gives back, so the file never shows more than were really held at once.
 */
final class Census
{
    /** @var resource */
    private readonly mixed $file;

    public function __construct(public readonly string $path)
    {
        $this->file = fopen($path, 'ae');
    }

    public function enter(): void
    {
        $this->note('+', getmypid());
    }

    public function leave(): void
    {
        $this->note('-', getmypid());
    }

    /** Kills a process, and writes off what it holds. */
    public function kill(int $pid): void
    {
        $this->note('x', $pid);
        posix_kill($pid, SIGKILL);
    }

    /** @return array{peak: int, entries: int, killedHolders: int} */
    public function read(): array
    {
        [$held, $dead, $peak, $entries, $killedHolders] = [[], [], 0, 0, 0];
        $file = fopen($this->path, 're');
        while ([$event, $pid] = fscanf($file, '%c %d')) {
            if ($event === 'x') {
                $killedHolders += (int) isset($held[$pid]);
                $dead[$pid] = true;
                unset($held[$pid]);
            } elseif (!isset($dead[$pid])) {
                $held[$pid] = ($held[$pid] ?? 0) + ($event === '+' ? 1 : -1);
                $held = array_filter($held);
                $entries += (int) ($event === '+');
                $peak = max($peak, array_sum($held));
            }
        }
        return compact('peak', 'entries', 'killedHolders');
    }

    /** A line of 16 bytes never spans two pages, so a kill cannot tear it. */
    private function note(string $event, int $pid): void
    {
        fwrite($this->file, sprintf("%s %13d\n", $event, $pid));
    }
}
