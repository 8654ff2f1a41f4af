<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;

/** How the tasks connect. The programs of one round have the same, and so inherit each other's connections. */
final class Setup
{
    /**
     * @param array<int, mixed> $attributes The client-side attributes with which each task begins.
     * @param array<int, mixed> $options The constructor's other options.
     * @param list<string> $initSql
     * @param bool $hasSpare Whether fibers have one permit more than `$max`. Setting a driver's attribute
     *     borrows a connection, so only then may tasks have different ones, between which the main flow switches.
     * @param bool $hasLoop Whether the hosts of a Lanepool\PDO have a scheduler, so that its calls suspend.
     */
    public function __construct(
        public readonly string $dsn,
        public readonly ?string $user,
        public readonly ?string $password,
        public readonly array $attributes,
        public readonly array $options,
        public readonly array $initSql,
        public readonly string $mode,
        public readonly int $max,
        public readonly bool $shares,
        public readonly bool $hasSpare,
        public readonly bool $hasLoop,
        public readonly int $statementCache,
    ) {
    }

    public static function choose(Dice $dice, Server $server, string $mode): self
    {
        $dialect = $server->dialect;
        $attributes = array_map(
            fn (array $values): mixed => $dice->chance(75) ? $values[0] : $dice->pick($values),
            Dialect::ATTRIBUTES + $dialect->attributes(),
        );
        $options = $dice->pick($dialect->options());
        $initSql = $dice->pick($dialect->initSql());
        if ($mode === 'transaction') {
            // With a table from the init SQL, or without autocommit, every statement would pin.
            // Rules does not expect that.
            $initSql = array_values(preg_grep('/scratch|ATTACH/', $initSql, PREG_GREP_INVERT));
            unset($options[PDO::ATTR_AUTOCOMMIT]);
        }
        return new self(
            $server->dsn . $dice->pick($dialect->dsnSuffixes()),
            $server->user,
            $server->password,
            $attributes,
            $options,
            $initSql,
            $mode,
            $dice->pick([1, 2, 2, 2, Plan::WORKERS, Plan::WORKERS]),
            $dice->chance(50) && $server->hasSessions(),
            $dice->chance(50),
            $dice->chance(50),
            $dice->pick([0, 0, 2, 50]),
        );
    }

    public function isTransactionMode(): bool
    {
        return $this->mode === 'transaction';
    }

    public function isSqlite(): bool
    {
        return str_starts_with($this->dsn, 'sqlite:');
    }

    public function __toString(): string
    {
        return "$this->dsn, $this->mode mode, MAX $this->max"
            . ($this->hasSpare ? ' and one more for fibers' : '') . ($this->shares ? ', SHARE between processes' : '')
            . ($this->hasLoop ? ', on a loop' : '') . ", a cache of $this->statementCache"
            . "\n  options " . Text::of($this->attributes + $this->options) . ', init SQL ' . Text::of($this->initSql);
    }
}
