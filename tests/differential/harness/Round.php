<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Runs programs that have the same setup. Their pools last for the round, so each meets used connections. */
final class Round
{
    /** How many programs a round has. */
    public const LENGTH = 10;

    private readonly Runner $plain;
    /** @var array<string, Runner> */
    private array $pooled = [];
    private ?Program $known = null;
    /** @var array<string, Execution> The reference runs of that program, by the steps that they skip. */
    private array $references = [];

    public function __construct(
        private readonly Launcher $launcher,
        private readonly Server $server,
        private readonly Setup $setup,
        private readonly int $patienceMs,
    ) {
        $this->plain = new Runner($launcher, new PlainSource($setup), 'fibers');
    }

    public function compare(Program $program, string $style, ?Reuse $reuse = null): ?Difference
    {
        $name = $style === 'fibers' ? null : 'pool-' . bin2hex(random_bytes(6));
        $ini = [
            'lanepool.auto_pool' => $this->setup->max,
            'lanepool.auto_pool_statement_cache' => $this->setup->statementCache,
        ];
        $runner = $this->pooled[$style] ??= $style === 'auto_pool'
            ? new Runner($this->launcher, new PlainSource($this->setup), 'fpm', $ini)
            : new Runner($this->launcher, new PooledSource($this->setup, $name, $this->patienceMs), $style);
        $pooled = new Execution($program, $this->server, $runner, $this->patienceMs, $reuse);
        $shares = $style === 'auto_pool' || ($name !== null && $this->setup->shares);
        $canMove = $shares && $this->setup->max < Plan::WORKERS;
        $reuse?->noteProgram(count($pooled->refused), $canMove);
        if (isset(end($pooled->transcript)['abandoned'])) {
            $this->stop();
        }
        $difference = Difference::between($program, $this->reference($program, $pooled->refused), $pooled);
        if ($difference) {
            $this->stop();
        }
        return $difference;
    }

    /** Runs a program on new pools, and shrinks it if it differs there too. */
    public function reproduce(Program $program, string $style): ?Difference
    {
        $test = function (Program $program) use ($style): ?Difference {
            $this->stop();
            return $this->compare($program, $style);
        };
        $difference = $test($program);
        return $difference ? Shrinker::shrink($difference, $test) : null;
    }

    /** Ends every host and session. The next program begins with new pools. */
    public function stop(): void
    {
        array_map(fn (Runner $runner) => $runner->stop(), [$this->plain, ...$this->pooled]);
        $this->pooled = [];
        $this->server->kill();
    }

    /**
     * A statement that transaction mode refuses has not run, so the reference must not run it either.
     *
     * @param list<string> $skipped
     */
    private function reference(Program $program, array $skipped): Execution
    {
        if ($program !== $this->known) {
            [$this->known, $this->references] = [$program, []];
        }
        return $this->references[implode(' ', $skipped)]
            ??= new Execution($program, $this->server, $this->plain, $this->patienceMs, skipped: $skipped);
    }
}
