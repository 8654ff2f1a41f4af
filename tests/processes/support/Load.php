<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** Clients that each send their next request as soon as the last has ended. */
final class Load
{
    /** @var list<Request> */
    public array $ended = [];
    /** @var array<int, Request> */
    private array $open = [];

    /** @param array<string, mixed> $job What each new request sends. It may be changed. */
    public function __construct(private readonly Fpm $fpm, private readonly int $clients, public array $job)
    {
    }

    /** Goes on until this many more requests have ended. */
    public function run(int $count): self
    {
        $goal = count($this->ended) + $count;
        return $this->until(fn (): bool => count($this->ended) >= $goal, "$count requests end");
    }

    public function runFor(float $ms): self
    {
        $end = Clock::ms() + $ms;
        return $this->until(fn (): bool => Clock::ms() >= $end, 'the time is up');
    }

    public function until(callable $condition, string $what): self
    {
        $deadline = Clock::ms() + 2 * Clock::PATIENCE_MS;
        while (!$condition()) {
            Check::that(Clock::ms() < $deadline, "gave up waiting until $what");
            while (count($this->open) < $this->clients) {
                $this->open[] = $this->fpm->send($this->job);
            }
            [$sockets, $none] = [array_map(fn (Request $it) => $it->socket, $this->open), null];
            stream_select($sockets, $none, $none, 0, 2000);
            foreach (array_keys($sockets) as $key) {
                if ($this->open[$key]->poll()) {
                    $this->ended[] = $this->open[$key];
                    unset($this->open[$key]);
                }
            }
        }
        return $this;
    }

    /** Waits for the requests that are under way. */
    public function finish(): self
    {
        foreach ($this->open as $request) {
            $request->outcome();
            $this->ended[] = $request;
        }
        $this->open = [];
        return $this;
    }

    /** @return array<string, int> How often each error came. */
    public function errors(): array
    {
        return array_count_values(array_filter(array_column($this->ended, 'error')));
    }

    /** @return array<int, int> The requests that succeeded, by their worker's process id. */
    public function served(): array
    {
        return array_count_values(array_column(array_filter(array_column($this->ended, 'value')), 'pid'));
    }
}
