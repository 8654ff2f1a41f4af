<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/** A process on the command line with a Site whose connections move. */
final class Sharer
{
    public readonly Worker $worker;

    /**
     * @param array<string, mixed> $site
     * @param list<string> $launcher
     */
    public function __construct(Sandbox $box, private readonly Database $db, array $site, array $launcher = [])
    {
        $this->worker = $box->worker(null, $launcher);
        $this->open($site);
    }

    /**
     * @param Account|array<string, mixed> $account
     * @param array<string, mixed> $pool
     * @return array<string, mixed> The arguments of a Site, by default with a budget of one.
     */
    public static function site(Account|array $account, array $pool = []): array
    {
        return ['account' => (array) $account, 'host' => true, 'pool' => $pool + ['MAX' => 1]];
    }

    /**
     * Two that have passed a session back and forth. The first has it.
     *
     * @param array<string, mixed> $site
     * @return array{self, self, int} Those, and the session.
     */
    public static function pair(Sandbox $box, Database $db, array $site): array
    {
        ($first = new self($box, $db, $site))->session();
        $session = ($second = new self($box, $db, $site))->session();
        Check::same($session, $first->session(), 'the session that the second had');
        return [$first, $second, $session];
    }

    /** @return list<string> A launcher that preloads libpq.c. */
    public static function withoutSeam(): array
    {
        return ['env', 'LD_PRELOAD=' . dirname(__DIR__) . '/libpq-shim.so'];
    }

    /**
     * Replaces its object, as a new request would.
     *
     * @param array<string, mixed> $site
     */
    public function open(array $site): self
    {
        $this->worker->call('openSite', $site);
        return $this;
    }

    /**
     * Takes the steps, and ends the session.
     *
     * @param string|list<mixed> ...$steps
     * @return list<mixed>
     */
    public function run(string|array ...$steps): array
    {
        return $this->worker->call('run', ...$steps);
    }

    /**
     * Takes the steps, and keeps the session.
     *
     * @param string|list<mixed> ...$steps
     * @return list<mixed>
     */
    public function hold(string|array ...$steps): array
    {
        return $this->worker->call('hold', ...$steps);
    }

    public function session(): int
    {
        return $this->run($this->db->sessionId())[0];
    }

    /** @return array<string, mixed> With only the reasons in `unmoved` that have come up. */
    public function stats(): array
    {
        [$stats] = $this->hold(['get', 'getPoolStats']);
        return ['unmoved' => array_filter($stats['unmoved'])] + $stats;
    }

    public function await(string $statistic, mixed $value): void
    {
        Check::eventually($value, fn (): mixed => $this->stats()[$statistic], $statistic);
    }
}
