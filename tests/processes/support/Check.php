<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use AssertionError;

final class Check
{
    public static function that(bool $holds, string $otherwise): void
    {
        if (!$holds) {
            throw new AssertionError($otherwise);
        }
    }

    public static function same(mixed $expected, mixed $actual, string $what): void
    {
        $difference = 'expected ' . json_encode($expected) . ', got ' . json_encode($actual);
        self::that($expected === $actual, "$what: $difference");
    }

    public static function contains(string $expected, string $actual): void
    {
        self::that(str_contains($actual, $expected), "expected '$expected' in '$actual'");
    }

    /** Waits until `$probe` returns `$expected`. */
    public static function eventually(mixed $expected, callable $probe, string $what): void
    {
        $deadline = Clock::ms() + Clock::PATIENCE_MS;
        while (($actual = $probe()) !== $expected && Clock::ms() < $deadline) {
            usleep(2000);
        }
        self::same($expected, $actual, $what);
    }

    /**
     * Judges the median, since a busy machine can delay any one trial. Returns the figures as text.
     *
     * @param non-empty-list<float> $times
     */
    public static function within(float $boundMs, array $times, string $what): string
    {
        sort($times);
        $median = $times[intdiv(count($times), 2)];
        $figures = sprintf('%s: median %.1f ms, worst %.1f of %d', $what, $median, end($times), count($times));
        self::that($median <= $boundMs, "$figures; the bound is $boundMs ms");
        return $figures;
    }
}
