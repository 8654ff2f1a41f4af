<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Makes one program: starts tasks, interleaves their moves, and ends with tasks that probe for leftovers. */
final class Generator
{
    private const ENDINGS = [
        'return' => 6, 'throw' => 3, 'release' => 6, 'destroy' => 4, 'exit' => 1, 'fatal' => 1, 'sigkill' => 1,
    ];
    /** Every other kind has the weight 4. A broken or stuck session has little more to show, so those are rare. */
    private const WEIGHTS = [
        'probe' => 8, 'write' => 8, 'transaction' => 8, 'statement' => 10, 'lastId' => 6, 'hidden' => 6,
        'release' => 2, 'releaseAll' => 1, 'free' => 1, 'kill' => 1, 'stale' => 2, 'unread' => 1,
    ];

    private readonly Rules $rules;
    private readonly Moves $source;
    /** @var array<string, int> */
    private array $weights = [];
    /** @var list<Move> */
    private array $moves = [];
    /** @var array<int, Plan> By worker. */
    private array $alive = [];
    private int $started = 0;

    /** @param list<string> $omitted The kinds of move and the endings to leave out. */
    public function __construct(
        private readonly Dice $dice,
        private readonly Setup $setup,
        Dialect $dialect,
        private readonly array $omitted,
    ) {
        $this->rules = new Rules($setup);
        $this->source = new Moves($dice, $setup, $dialect);
        // A program that uses few kinds combines them more deeply than one that uses all.
        $share = $dice->pick([25, 50, 100]);
        foreach (array_diff($this->source->kinds(), $omitted) as $kind) {
            if ($kind === 'probe' || $kind === 'write' || $dice->chance($share)) {
                $this->weights[$kind] = self::WEIGHTS[$kind] ?? 4;
            }
        }
    }

    public function program(): Program
    {
        $tasks = $this->dice->between(2, 5);
        while ($this->started < $tasks || $this->alive) {
            $hasRoom = $this->started < $tasks && count($this->alive) < Plan::WORKERS;
            if ($hasRoom && (!$this->alive || $this->dice->chance(15))) {
                $this->probe($this->start(), $this->dice->pick([0, 0, 30, 100]));
            } else {
                $this->advance($this->dice->pick($this->alive));
            }
        }
        // The probers overlap, so that they get different connections.
        for ($count = $this->dice->between(1, $this->setup->max); $count > 0; $count--) {
            $this->probe($this->start(), 100);
        }
        array_map($this->end(...), $this->alive);
        return new Program($this->setup, $this->moves);
    }

    private function start(): Plan
    {
        $ending = Ending::from($this->dice->weighted(array_diff_key(self::ENDINGS, array_flip($this->omitted))));
        $task = new Plan(
            ++$this->started,
            $this->dice->pick(array_diff(range(0, Plan::WORKERS - 1), array_keys($this->alive))),
            $ending === Ending::Destroy || $this->dice->chance($ending === Ending::Release ? 20 : 65),
            $this->dice->chance(50) && !in_array('stale', $this->omitted, true),
            $ending,
        );
        if (!$this->alive && $this->dice->chance(3) && !in_array('killIdle', $this->omitted, true)) {
            $this->add(new Move($task, 'killIdle', Effect::KillsIdle, []));
        }
        return $this->alive[$task->worker] = $task;
    }

    private function advance(Plan $task): void
    {
        if ($this->dice->chance(14)) {
            $this->end($task);
            return;
        }
        for ($count = $this->dice->between(1, 3); $count > 0; $count--) {
            $this->add($this->source->make($task, $this->dice->weighted($this->weights)));
        }
    }

    private function probe(Plan $task, int $percent): void
    {
        foreach ($this->source->probes($task) as $move) {
            if ($this->dice->chance($percent) && !in_array($move->kind, $this->omitted, true)) {
                $this->add($move);
            }
        }
    }

    private function end(Plan $task): void
    {
        $this->add(new Move($task, 'end', Effect::Ends, []));
        unset($this->alive[$task->worker]);
    }

    private function add(Move $move): void
    {
        if ($this->rules->admit($move)) {
            $this->moves[] = $move;
        }
    }
}
