<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

final class Text
{
    /** Shows any value on one line. */
    public static function of(mixed $value): string
    {
        $flags = JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE | JSON_PRESERVE_ZERO_FRACTION;
        return json_encode(is_string($value) ? preg_replace('/\n\s*/', ' ', $value) : $value, $flags);
    }
}
