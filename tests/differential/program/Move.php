<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Steps of one task that no other task interrupts. Programs are generated and shrunk by the move. */
final class Move
{
    /** @param list<Step> $steps */
    public function __construct(
        public readonly Plan $task,
        public readonly string $kind,
        public readonly Effect $effect,
        public readonly array $steps,
    ) {
    }
}
