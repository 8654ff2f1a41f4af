<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** The moves of several tasks, in the order in which they happen. A task starts with its first move. */
final class Program
{
    /** @param list<Move> $moves Each task's last one ends it. */
    public function __construct(public readonly Setup $setup, public readonly array $moves)
    {
    }

    /**
     * The program without these moves, or null if that would break the rules. A task's end goes
     * when the task has no other move, and only then.
     *
     * @param list<int> $positions
     */
    public function without(array $positions): ?self
    {
        [$moves, $started, $rules] = [[], [], new Rules($this->setup)];
        foreach ($this->moves as $position => $move) {
            $number = $move->task->number;
            if ($move->effect === Effect::Ends ? isset($started[$number]) : !in_array($position, $positions, true)) {
                if (!$rules->admit($move)) {
                    return null;
                }
                $moves[] = $move;
                $started[$number] = in_array($move->effect, [Effect::Ends, Effect::KillsIdle], true) ? null : true;
            }
        }
        return new self($this->setup, $moves);
    }

    /** This program, and then the other. */
    public function followedBy(self $next): self
    {
        return new self($this->setup, [...$this->moves, ...$next->moves]);
    }

    /** Lists the steps up to the one with this label, as a transcript labels them. */
    public function listing(string $last): string
    {
        [$text, $started] = ["  $this->setup\n", []];
        foreach ($this->moves as $position => $move) {
            $who = $move->effect === Effect::KillsIdle ? 'administrator' : "task {$move->task->number}";
            if ($move->effect !== Effect::KillsIdle && !in_array($move->task, $started, true)) {
                $started[] = $move->task;
                $text .= "        $move->task\n";
            }
            foreach ($move->steps ?: [$move->kind] as $index => $step) {
                $text .= sprintf("%7s %s: %s\n", "$position.$index", $who, $step);
                if ("$position.$index" === $last) {
                    return $text;
                }
            }
        }
        return $text;
    }
}
