<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Closure;
use Lanepool\Mode;
use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;
use PDO;
use PDOException;

use function Lanepool\releaseAll;

/** One Lanepool\PDO, which all the tasks of a host share. */
final class PooledSource extends Source
{
    private ?PooledPDO $db = null;
    /** @var array<int, mixed> The client-side attributes that the object has now. */
    private array $current = [];
    /** @var list<Statement> */
    private array $retired = [];
    private int $tasks = 0;

    /** @param string|null $name The name of a pool with host scope, or null for a private pool. */
    public function __construct(Setup $setup, private readonly ?string $name, private readonly int $timeoutMs)
    {
        parent::__construct($setup);
    }

    public function hasLoop(): bool
    {
        return $this->setup->hasLoop;
    }

    public function open(array $attributes): PDO
    {
        if (!$this->db) {
            $setup = $this->setup;
            $this->current = $attributes;
            $this->db = new PooledPDO($setup->dsn, $setup->user, $setup->password, $attributes + $this->options());
            self::prepare($this->db);
        }
        return $this->db;
    }

    public function release(string $how): void
    {
        if ($how === 'free' && $this->tasks === 1) {
            [$this->retired, $this->db] = [[], null];
        } elseif ($how === 'releaseAll') {
            releaseAll();
        } else {
            // An object that other fibers still use cannot be freed, so that too is a release.
            $this->db?->release();
        }
    }

    public function retire(Statement $statement): Closure
    {
        $this->retired[] = $statement;
        return $statement->rest(...);
    }

    /**
     * Client-side attributes belong to the object, but each task of the reference has its own. So the
     * main flow sets a fiber's before it resumes that fiber, which must not disturb any session.
     */
    public function align(array $attributes): void
    {
        foreach ($attributes as $attribute => $value) {
            if ($this->db && $this->current[$attribute] !== $value) {
                $this->db->setAttribute($attribute, $value);
                $this->note($attribute, $value);
            }
        }
    }

    public function note(int $attribute, mixed $value): void
    {
        $this->current[$attribute] = $value;
    }

    public function enter(): void
    {
        $this->tasks++;
    }

    public function leave(): void
    {
        $this->tasks--;
    }

    public function sweep(): array
    {
        $accepted = [];
        // The statements of tasks that are still alive may yet be read, so those stay as they are.
        foreach (array_filter($this->retired, fn (Statement $it): bool => $it->isAbandoned) as $key => $statement) {
            unset($this->retired[$key]);
            try {
                // One that was prepared after a break fails with the driver's own error.
                set_error_handler(fn (): bool => true);
                if ($statement->handle->execute([1])) {
                    $accepted[] = $statement->handle->queryString;
                }
            } catch (PDOException) {
                continue;
            } finally {
                restore_error_handler();
            }
        }
        return $accepted;
    }

    /** @return array<int, mixed> */
    private function options(): array
    {
        $options = $this->setup->options + [
            PooledPDO::ATTR_POOL_MAX => $this->setup->max + (int) ($this->setup->hasSpare && $this->name === null),
            PooledPDO::ATTR_POOL_TIMEOUT => $this->timeoutMs,
            PooledPDO::ATTR_POOL_INIT_SQL => $this->setup->initSql,
            PooledPDO::ATTR_POOL_STATEMENT_CACHE => $this->setup->statementCache,
        ];
        if ($this->setup->isTransactionMode()) {
            $options[PooledPDO::ATTR_POOL_MODE] = Mode::Transaction;
        }
        if ($this->name !== null) {
            $options[PooledPDO::ATTR_POOL_NAME] = $this->name;
            $options[PooledPDO::ATTR_POOL_SCOPE] = Scope::Host;
            $options[PooledPDO::ATTR_POOL_SHARE] = $this->setup->shares;
            // An idle SQLite connection cannot be revoked, so each worker needs a permit of its own.
            if ($this->setup->isSqlite()) {
                $options[PooledPDO::ATTR_POOL_MAX] = Plan::WORKERS;
            }
        }
        return $options;
    }
}
