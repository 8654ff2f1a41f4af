<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Random\Engine\Xoshiro256StarStar;
use Random\Randomizer;

/** Random choices that depend on nothing but the constructor's arguments. */
final class Dice
{
    private readonly Randomizer $random;

    public function __construct(int|string ...$seed)
    {
        $this->random = new Randomizer(new Xoshiro256StarStar(hash('sha256', implode(' ', $seed), true)));
    }

    public function between(int $least, int $most): int
    {
        return $this->random->getInt($least, $most);
    }

    public function chance(int $percent): bool
    {
        return $this->between(1, 100) <= $percent;
    }

    /** @param non-empty-array<mixed> $choices */
    public function pick(array $choices): mixed
    {
        return array_values($choices)[$this->between(0, count($choices) - 1)];
    }

    /** @param non-empty-array<string, int> $weights */
    public function weighted(array $weights): string
    {
        $left = $this->between(1, array_sum($weights));
        foreach ($weights as $choice => $weight) {
            if (($left -= $weight) <= 0) {
                break;
            }
        }
        return $choice;
    }

    /**
     * @param list<mixed> $items
     * @return list<mixed>
     */
    public function shuffle(array $items): array
    {
        return $this->random->shuffleArray($items);
    }
}
