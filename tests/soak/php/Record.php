<?php

declare(strict_types=1);

namespace Lanepool\Soak;

/** The lines for the supervisor. */
final class Record
{
    public static function tell(string $what): void
    {
        if (!@fwrite(STDOUT, getmypid() . ' ' . strtr($what, "\n", ' ') . "\n")) {
            exit(1);
        }
    }

    /** It throws nothing, since a pool would swallow that. */
    public static function check(bool $holds, string $otherwise): void
    {
        if (!$holds) {
            self::tell("PHP: $otherwise");
            exit(1);
        }
    }
}
