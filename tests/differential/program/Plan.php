<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Where a task runs, and how it ends. */
final class Plan
{
    /** How many tasks may be alive at once. Each has a worker of its own, unless all are fibers. */
    public const WORKERS = 3;
    /** The highest number of a task. Each number has its own row and its own locks. */
    public const TASKS = 8;

    /** @param bool $keepsStatements Whether its statements stay in a variable after its session has ended. */
    public function __construct(
        public readonly int $number,
        public readonly int $worker,
        public readonly bool $isFiber,
        public readonly bool $keepsStatements,
        public readonly Ending $ending,
    ) {
    }

    public function endsProcess(): bool
    {
        return match ($this->ending) {
            Ending::Return, Ending::Throw => !$this->isFiber,
            Ending::Release, Ending::Destroy => false,
            Ending::Exit, Ending::Fatal, Ending::Sigkill => true,
        };
    }

    /** The nearest plan for a task that shares its process with the others. */
    public function asFiber(): self
    {
        $fiber = fn (Ending $ending): self => new self($this->number, 0, true, $this->keepsStatements, $ending);
        return $fiber($this->ending)->endsProcess() ? $fiber(Ending::Destroy) : $fiber($this->ending);
    }

    public function __toString(): string
    {
        $flow = $this->isFiber ? 'a fiber' : 'the main flow';
        return "task $this->number starts as $flow of worker $this->worker"
            . ($this->keepsStatements ? ', keeps its statements' : '') . ", and will end by {$this->ending->value}";
    }
}
