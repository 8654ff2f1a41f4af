<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Exception;

final class Reply
{
    /** Prints what `$action` returns or throws, as a line of JSON. */
    public static function with(callable $action): void
    {
        try {
            $reply = ['value' => $action()];
        } catch (Exception $error) {
            $reply = ['error' => $error::class . ': ' . $error->getMessage()];
        }
        echo json_encode($reply, JSON_PRESERVE_ZERO_FRACTION) . "\n";
    }
}
