<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Exception;
use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;
use PDO;
use PDOException;
use RuntimeException;

/** The commands of a Worker in the soak. Each job is one of the programs that could stall a host. */
final class SoakJobs
{
    /** The budget of each pool. The workers have it in `lanepool.auto_pool` too. */
    public const MAX = 4;
    public const TENANTS = 150;
    public const NAMES = 500;

    /** @var array<string, array<string, mixed>> */
    private array $accounts;
    private string $lockedTable;
    /** @var array<string, PooledPDO> */
    private array $watched = [];

    /** @param array<string, array<string, mixed>> $accounts By the name of their pool. */
    public function prepare(array $accounts, string $lockedTable, int $seed): void
    {
        [$this->accounts, $this->lockedTable] = [$accounts, $lockedTable];
        mt_srand($seed);
    }

    /**
     * Runs jobs for a while, and returns how often each program ended in each way, and the worker's size.
     *
     * @param list<string> $programs
     * @return array{outcomes: array<string, int>, descriptors: int, kib: int}
     */
    public function play(array $programs, int $ms): array
    {
        for ($outcomes = [], $end = Clock::ms() + $ms; Clock::ms() < $end;) {
            $program = $programs[array_rand($programs)];
            try {
                $outcomes[] = "$program: " . ($this->$program() ?? 'ok');
            } catch (Exception $error) {
                $isCycle = str_contains($error->getMessage(), 'a cycle of waits');
                $outcomes[] = $isCycle ? 'cycle' : "FAILED $program: {$error->getMessage()}";
            }
        }
        unset($error);
        preg_match('/RssAnon:\s*(\d+)/', file_get_contents('/proc/self/status'), $resident);
        $size = ['descriptors' => count(scandir('/proc/self/fd')), 'kib' => (int) $resident[1]];
        return ['outcomes' => array_count_values($outcomes)] + $size;
    }

    /** @return array<string, mixed> The statistics of a pool, whose file then stays in use. */
    public function stats(string $pool): array
    {
        return ($this->watched[$pool] ??= $this->pooled($pool, [PooledPDO::ATTR_POOL_MAX => 100]))->getPoolStats();
    }

    /** Holds `$count` connections of a pool at once. */
    public function fill(string $pool, int $count): void
    {
        $this->hold(array_map(fn (): PDO => $this->pooled($pool), range(1, $count)));
    }

    /** One job of a worker that has yet to be deployed. */
    public function useWithMax(string $pool, int $max): void
    {
        self::use($this->pooled($pool, [PooledPDO::ATTR_POOL_MAX => $max]));
    }

    public function twoObjects(): void
    {
        $this->fill('pair', 2);
    }

    public function twoNames(): void
    {
        $pools = mt_rand(0, 1) ? ['read', 'write'] : ['write', 'read'];
        $this->hold(mt_rand(0, 1) ? array_map($this->pooled(...), $pools) : $this->plain(...$pools));
    }

    public function tenant(): void
    {
        // Half of the jobs are for three tenants, whose connections are worth keeping.
        $tenant = 'tenant' . mt_rand(1, mt_rand(0, 1) ? 3 : self::TENANTS);
        self::use($db = $this->pooled('tenants', dsn: ";application_name=$tenant"));
        self::expect($tenant, $db->query('SHOW application_name')->fetchColumn());
    }

    public function name(): void
    {
        self::use($this->pooled('names', [PooledPDO::ATTR_POOL_NAME => 'name ' . mt_rand(1, self::NAMES)]));
    }

    /** The server allows this pool's account fewer connections than the budget. */
    public function fullServer(): void
    {
        self::use($this->pooled('full'));
        usleep(mt_rand(0, 2000));
    }

    public function deployed(): void
    {
        self::use($this->pooled('deployed'));
    }

    /** The worker's read timeout is a second, and MariaDB does not notice that this statement's client has gone. */
    public function slowQuery(): string
    {
        self::use($db = $this->pooled('slow'));
        return self::orBreak(fn () => $db->exec('UPDATE ' . $this->lockedTable . ' SET n = n + 1'));
    }

    /** The relay that this pool connects through goes silent now and then. */
    public function silentServer(): string
    {
        return self::orBreak(function (): void {
            self::use($this->pooled('silent', [PooledPDO::ATTR_POOL_HEALTHCHECK_INTERVAL => 100]));
            usleep(mt_rand(0, 50_000));
        });
    }

    /** @param array<int, mixed> $options */
    private function pooled(string $pool, array $options = [], string $dsn = ''): PooledPDO
    {
        $account = $this->accounts[$pool];
        $account['dsn'] .= $dsn;
        $account['options'] += $options + [PooledPDO::ATTR_POOL_SCOPE => Scope::Host];
        $account['options'] += [PooledPDO::ATTR_POOL_MAX => self::MAX];
        return new PooledPDO(...$account);
    }

    /** @return iterable<PDO> Handles of auto_pool, which has the same budgets. */
    private function plain(string ...$pools): iterable
    {
        foreach ($pools as $pool) {
            yield new PDO(...$this->accounts[$pool]);
        }
    }

    /** @param iterable<PDO> $handles */
    private function hold(iterable $handles): void
    {
        $held = [];
        foreach ($handles as $db) {
            self::use($held[] = $db);
        }
    }

    /** Checks that the session has no other borrower's state or reply, and leaves some state in it. */
    private static function use(PDO $db): void
    {
        [$nonce, $isPostgres] = [bin2hex(random_bytes(8)), $db->getAttribute(PDO::ATTR_DRIVER_NAME) === 'pgsql'];
        $label = $isPostgres ? "current_setting('app.label', true)" : '@label';
        // Without the alias each column has a new name, and mysqlnd keeps those until the script ends.
        self::expect($nonce, $db->query("SELECT CONCAT(COALESCE($label, ''), '$nonce') AS answer")->fetchColumn());
        $db->exec($isPostgres ? "SET app.label = '$nonce'" : "SET @label = '$nonce'");
    }

    private static function expect(string $expected, mixed $actual): void
    {
        $expected === $actual || throw new RuntimeException("expected $expected, and got $actual");
    }

    private static function orBreak(callable $job): string
    {
        try {
            $job();
            return 'ok';
        } catch (PDOException $error) {
            return str_contains($error->getMessage(), 'gone away') ? 'timed out' : throw $error;
        }
    }
}
