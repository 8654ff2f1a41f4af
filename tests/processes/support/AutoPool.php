<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** Starts the workers of one automatic budget. Their commands are app/Borrower.php's. */
final class AutoPool
{
    private readonly Worker $observer;

    /** An observer joins at once, so that the budget and its counters outlive every other worker. */
    public function __construct(
        private readonly Sandbox $box,
        private readonly Login $login,
        private readonly int $size = 1,
    ) {
        $this->observer = $this->worker();
        $this->stats();
    }

    /** @param array<string, string|int> $ini */
    public function worker(array $ini = [], string ...$variables): Worker
    {
        $ini += ['lanepool.auto_pool' => $this->size];
        return $this->box->worker(null, ['env', ...$variables], $ini, 'borrow');
    }

    /** @return array<string, mixed> With only the reasons in `unmoved` that have come up. */
    public function stats(): array
    {
        $stats = $this->observer->call('stats', $this->login);
        return ['unmoved' => array_filter($stats['unmoved'])] + $stats;
    }

    /** Checks that one more borrower waits for the budget in vain. */
    public function checkFull(): void
    {
        $refusal = $this->worker(['lanepool.auto_pool_timeout' => 50])->refusal('open', $this->login);
        Check::contains("no free connection within 50 ms (in use: $this->size of $this->size", $refusal);
    }
}
