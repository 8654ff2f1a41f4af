<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Closure;
use Lanepool\Tests\Clock;

/** Drops ever shorter runs of moves from a program, for as long as it still shows a difference. */
final class Shrinker
{
    private const BUDGET_MS = 10_000;

    /** @param Closure(Program): ?Difference $test */
    public static function shrink(Difference $difference, Closure $test): Difference
    {
        $deadline = Clock::ms() + self::BUDGET_MS;
        $length = count($difference->program->moves);
        do {
            $length = intdiv($length + 1, 2);
            $before = count($difference->program->moves);
            for ($end = $before; $end > 0 && Clock::ms() < $deadline; $end -= $length) {
                $smaller = $difference->program->without(range($end - $length, $end - 1));
                if ($smaller && count($smaller->moves) < count($difference->program->moves)) {
                    $difference = $test($smaller) ?? $difference;
                }
            }
        } while ($length > 1 || count($difference->program->moves) < $before);
        return $difference;
    }
}
