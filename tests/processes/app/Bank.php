<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use DomainException;
use Fiber;
use Lanepool\Examples\FiberLoop;
use Lanepool\Mode;
use Lanepool\PDO as PooledPDO;
use PDO;
use PDOException;

use function Lanepool\setScheduler;

/**
 * Fibers that move money, and the balances that their commits should have left. A query blocks the
 * thread, so each fiber has two rows of its own, and on SQLite only one writes at a time.
 */
final class Bank
{
    public const TABLE = 'id INT PRIMARY KEY, balance INT NOT NULL';
    private const FIBERS = 200;
    private const CONNECTIONS = 5;
    private const ROUNDS = 4;

    private readonly PooledPDO $pdo;
    private readonly FiberLoop $loop;
    private readonly string $table;
    /** @var list<int> */
    private array $balances;
    /** @var array<string, int> */
    private array $counts = [];
    private bool $isWriting = false;

    /**
     * @param array<string, mixed> $account PDO's arguments, and `table`.
     * @param string|null $sessionId The query for a session's number. SQLite has none.
     */
    public function __construct(
        array $account,
        int $seed,
        private readonly ?string $sessionId,
        private readonly Mode $mode,
    ) {
        mt_srand($seed);
        setScheduler($this->loop = new FiberLoop());
        $this->table = $account['table'];
        unset($account['table']);
        $account['options'][PooledPDO::ATTR_POOL_MAX] = self::CONNECTIONS;
        $account['options'][PooledPDO::ATTR_POOL_TIMEOUT] = 0;
        $account['options'][PooledPDO::ATTR_POOL_MODE] = $mode;
        $this->pdo = new PooledPDO(...$account);
        $this->balances = array_fill(0, 2 * self::FIBERS, 1000);
    }

    /** @return array<string, int> How often each thing happened. */
    public function run(): array
    {
        $rows = implode(', ', array_map(fn (int $id): string => "($id, 1000)", array_keys($this->balances)));
        $this->pdo->exec("INSERT INTO $this->table VALUES $rows");
        $this->job($this->audit(...));
        foreach (range(0, self::FIBERS - 1) as $number) {
            $this->loop->spawn(fn () => $this->live($number));
        }
        $this->loop->run();
        $this->job($this->audit(...));
        Check::same(0, $this->pdo->getPool()->activeCount(), 'connections in use at the end');
        return $this->counts;
    }

    private function live(int $number): void
    {
        try {
            for ($round = 0; $round < self::ROUNDS; $round++) {
                $this->job(fn () => $this->attempt($this->audit(...)));
                $this->job(fn () => $this->exclusively(fn () => $this->transfer(2 * $number, 2 * $number + 1)));
                $this->pause();
            }
        } catch (DomainException) {
            $this->count('thrown');
        } finally {
            $this->count('ended');
        }
    }

    private function exclusively(Closure $write): void
    {
        while ($this->isWriting) {
            $this->pause(always: true);
        }
        $this->isWriting = $this->sessionId === null;
        try {
            $write();
        } finally {
            $this->isWriting = false;
        }
    }

    /** It carries on after an error, as careless code does: no half of it may commit. */
    private function transfer(int $from, int $to): void
    {
        [$amount, $fate, $isRaw] = [mt_rand(1, 99), mt_rand(0, 29), mt_rand(0, 3) === 0];
        if (!$this->attempt(fn () => $isRaw ? $this->pdo->exec('BEGIN') : $this->pdo->beginTransaction())) {
            return;
        }
        $add = fn (int $id, int $amount): bool => $this->pdo
            ->prepare("UPDATE $this->table SET balance = balance + ? WHERE id = ?")->execute([$amount, $id]);
        $this->pause();
        $this->attempt(fn () => $add($from, -$amount));
        $this->pause();
        if ($this->count('begun') === 250 && $this->sessionId) {
            $this->request('restart');
        }
        if ($fate === 0) {
            throw new DomainException();
        } elseif ($fate === 1) {
            $this->count('abandoned');
            Fiber::suspend();
        } elseif ($fate === 2 && $this->sessionId) {
            $this->attempt(fn () => $this->request('kill', $this->pdo->query($this->sessionId)->fetchColumn()));
        }
        $this->attempt(fn () => $add($to, $amount));
        $this->pause();
        if ($fate === 3) {
            $this->attempt(fn () => $isRaw ? $this->pdo->exec('ROLLBACK') : $this->pdo->rollBack());
        } elseif ($this->attempt(fn () => $isRaw ? $this->pdo->exec('COMMIT') : $this->pdo->commit())) {
            $this->balances[$from] -= $amount;
            $this->balances[$to] += $amount;
            $this->count('committed');
        }
        if ($this->pdo->inTransaction()) {
            $this->attempt($this->pdo->rollBack(...));
        }
    }

    /** Runs one job of a task. Transaction mode needs no release() after it, even after a break. */
    private function job(Closure $work): void
    {
        $work();
        if ($this->mode === Mode::Session) {
            $this->pdo->release();
        }
    }

    private function audit(): void
    {
        $seen = $this->pdo->query("SELECT balance FROM $this->table ORDER BY id")->fetchAll(PDO::FETCH_COLUMN);
        Check::same(array_sum($this->balances), array_sum($seen), 'the total');
        Check::same([], array_diff_assoc($seen, $this->balances), 'balances that no commit explains');
        Check::that($this->pdo->getPool()->count() <= self::CONNECTIONS, 'there are too many connections');
    }

    private function attempt(Closure $action): bool
    {
        try {
            // The MySQL driver also warns of a broken connection.
            @$action();
            return true;
        } catch (PDOException) {
            $this->count('failed');
            return false;
        }
    }

    private function pause(bool $always = false): void
    {
        for ($turns = mt_rand((int) $always, 2); $turns > 0; $turns--) {
            $this->loop->resume(Fiber::getCurrent());
            Fiber::suspend();
        }
    }

    /** Has the test do something to the server, and waits for that. */
    private function request(string $what, int $session = 0): void
    {
        $this->count($what);
        Reply::with(fn (): array => ['request' => $what, 'session' => $session]);
        fgets(STDIN);
    }

    private function count(string $what): int
    {
        return $this->counts[$what] = ($this->counts[$what] ?? 0) + 1;
    }
}
