<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use InvalidArgumentException;

/** The environment variables that tests/README.md describes. */
final class Options
{
    public readonly int $seed;
    public readonly int $first;
    public readonly int $programs;
    public readonly int $shards;
    public readonly int $shown;
    public readonly int $patienceMs;
    /** @var list<string> */
    public readonly array $databases;
    /** @var list<string> */
    public readonly array $runners;
    /** @var list<string> */
    public readonly array $modes;
    /** @var list<string> */
    public readonly array $omitted;

    public function __construct()
    {
        $this->seed = self::number('SEED', 1);
        $this->first = self::number('FIRST', 0);
        $this->programs = self::number('PROGRAMS', 360);
        $this->shards = self::number('SHARDS', 1);
        $this->shown = self::number('SHOWN', 3);
        $this->patienceMs = self::number('PATIENCE', 20_000);
        $this->databases = self::some('DATABASES', ['pgsql', 'mysql', 'sqlite']);
        $this->runners = self::some('RUNNERS', ['fibers', 'fpm', 'processes', 'auto_pool']);
        $this->modes = self::some('MODES', ['session', 'transaction']);
        $this->omitted = self::words('OMIT');
    }

    /**
     * The command that runs these programs again.
     *
     * @param list<string> $runners
     */
    public function command(int $first, int $last, string $database, string $mode, array $runners): string
    {
        $command = "SEED=$this->seed FIRST=$first PROGRAMS=" . ($last - $first + 1)
            . " DATABASES=$database MODES=$mode RUNNERS=" . implode(',', $runners);
        foreach (['OMIT', 'PATIENCE', 'EXTENSION'] as $name) {
            $command .= getenv($name) ? " $name=" . escapeshellarg(getenv($name)) : '';
        }
        return "$command make test-differential";
    }

    private static function number(string $name, int $default): int
    {
        $text = (string) getenv($name);
        return match (true) {
            $text === '' => $default,
            (bool) preg_match('/^\d+$/', $text) => (int) $text,
            default => throw new InvalidArgumentException("$name must be a number"),
        };
    }

    /**
     * @param list<string> $all
     * @return list<string>
     */
    private static function some(string $name, array $all): array
    {
        if (array_diff(self::words($name), $all)) {
            throw new InvalidArgumentException("$name takes any of " . implode(',', $all));
        }
        return self::words($name) ?: $all;
    }

    /** @return list<string> */
    private static function words(string $name): array
    {
        return preg_split('/[, ]/', (string) getenv($name), flags: PREG_SPLIT_NO_EMPTY);
    }
}
