<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/**
 * Says which move may come next, so that no task waits for a permit that only a later move would
 * free, and each keeps the promise of transaction mode. The generator and the shrinker both ask.
 */
final class Rules
{
    /** @var array<int, int> The number of the task that is alive in each worker. */
    private array $workers = [];
    /** @var array<int, true> The tasks that may be keeping a connection. */
    private array $holders = [];
    /** @var array<int, Effect> The tasks that have hidden state in transaction mode, and how they got it. */
    private array $hiders = [];

    public function __construct(private readonly Setup $setup)
    {
    }

    /** Notes the move if it may come next, and says whether it may. */
    public function admit(Move $move): bool
    {
        if (!$this->allows($move)) {
            return false;
        }
        [$task, $effect] = [$move->task->number, $move->effect];
        if ($effect === Effect::KillsIdle) {
            return true;
        }
        $this->workers[$move->task->worker] = $task;
        if ($effect === Effect::Ends) {
            unset($this->workers[$move->task->worker]);
        }
        if ($effect === Effect::Ends || $effect === Effect::Releases) {
            unset($this->holders[$task], $this->hiders[$task]);
        } elseif (!$this->setup->isTransactionMode() || $effect === Effect::Pins) {
            $this->holders[$task] = true;
        } elseif ($effect === Effect::Guards) {
            $this->holders[$task] = true;
            $this->hiders[$task] = $effect;
        } elseif ($effect === Effect::Hides) {
            $this->hiders[$task] = $effect;
        }
        return true;
    }

    private function allows(Move $move): bool
    {
        $task = $move->task->number;
        if ($move->effect === Effect::KillsIdle) {
            return !$this->workers;
        }
        if (($this->workers[$move->task->worker] ?? $task) !== $task) {
            return false;
        }
        if ($move->effect === Effect::Ends || $move->effect === Effect::Releases) {
            return true;
        }
        return match ($this->hiders[$task] ?? null) {
            Effect::Hides => false,
            Effect::Guards => $move->effect === Effect::Probes || $move->effect === Effect::Hides,
            null => isset($this->holders[$task]) || count($this->holders) < $this->setup->max,
        };
    }
}
