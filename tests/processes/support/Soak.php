<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/**
 * Queue workers that run app/SoakJobs.php on both servers at once, in rounds. In each round one is
 * killed. The others, the survivors, must not grow.
 */
final class Soak
{
    private const ROUND_MS = 1500;
    private const QUICK = ['twoObjects', 'twoNames', 'tenant', 'name', 'fullServer', 'deployed'];
    private const SURVIVORS = 4;

    /** A server counts a killed worker's sessions for a moment, and a cancel needs one of its own. */
    private const EXTRA_SESSIONS = ['slow' => SoakJobs::MAX, 'any' => 2];

    /** @var array<string, array{Database, Account}> By the name of the pool. */
    private readonly array $pools;
    private readonly string $lockedTable;
    private readonly Database $locker;
    private readonly Worker $relay;
    private readonly Worker $observer;
    /** @var list<array{Worker, list<string>}> Each with its programs. */
    private array $workers = [];
    /** @var array<string, int> */
    private array $outcomes = ['cycle' => 0];
    /** @var array<int, list<array{descriptors: int, kib: int}>> Each survivor's, after each round. */
    private array $sizes = [];
    private int $rounds = 0;

    public function __construct(private readonly Sandbox $box)
    {
        [$postgres, $mariaDb, $this->locker] = [(new Postgres())->quiet(), (new MariaDb())->quiet(), new MariaDb()];
        $this->lockedTable = $this->locker->table('n INT');
        $lock = ["INSERT INTO $this->lockedTable VALUES (0)", 'BEGIN', "UPDATE $this->lockedTable SET n = 0"];
        array_map($this->locker->exec(...), $lock);

        // Each worker keeps a connection in each of its 32 idle pools.
        $mariaDb->exec('SET GLOBAL max_connections = 600');
        $this->relay = $box->worker(app: 'relay');
        $silent = $mariaDb->account(1000);
        $relayed = fn (array $port): string => 'port=' . $this->relay->call('listen', (int) $port[1]);
        $dsn = preg_replace_callback('/port=(\d+)/', $relayed, $silent->dsn);
        $this->pools = [
            'pair' => [$mariaDb, $mariaDb->account(20, tls: true)],
            'read' => [$postgres, $postgres->account(20, tls: true)],
            'write' => [$postgres, $postgres->account(20)],
            'tenants' => [$postgres, $postgres->account(20)],
            'deployed' => [$mariaDb, $mariaDb->account(20)],
            'full' => [$postgres, $postgres->account(SoakJobs::MAX - 1)],
            'slow' => [$mariaDb, $mariaDb->account(20)],
            'names' => [$mariaDb, $mariaDb->account(1000, unix: true)],
            'silent' => [$mariaDb, new Account($dsn, $silent->username, $silent->password)],
        ];
        $this->observer = $this->start();
        array_map($this->stats(...), $this->capped());

        $roles = [...array_fill(0, 10, self::QUICK), ...array_fill(0, 6, ['slowQuery', 'silentServer'])];
        $this->workers = array_map(fn (array $programs): array => [$this->start($programs), $programs], $roles);
    }

    public function playRound(): void
    {
        array_map(fn (array $it) => $it[0]->send('play', $it[1], self::ROUND_MS), $this->workers);
        $victim = mt_rand(self::SURVIVORS, count($this->workers) - 1);
        $this->watchServers(mt_rand(0, self::ROUND_MS));
        $this->workers[$victim][0]->process->kill();
        if ($this->rounds++ % 3 === 1) {
            $this->relay->call('sweep');
            $this->relay->call('silence');
        }
        $this->watchServers(self::ROUND_MS / 3);
        foreach ($this->workers as $number => [$worker, $programs]) {
            $number === $victim ? $this->workers[$number][0] = $this->start($programs) : $this->hear($number, $worker);
        }
        if ($this->rounds % 4 === 1) {
            $this->deploy();
        }
    }

    /** Kills every worker, checks that each budget is whole, and returns the figures. */
    public function finish(): string
    {
        array_map(fn (array $it) => $it[0]->process->kill(), $this->workers);
        $this->locker->exec('ROLLBACK');
        foreach (array_diff($this->capped(), ['full']) as $pool) {
            $heir = $this->start();
            $heir->call('fill', $pool, SoakJobs::MAX);
            $heir->quit();
        }
        $moved = array_map(fn (string $pool): int => $this->stats($pool)['moved'], ['pair', 'read', 'tenants']);
        Check::that(min($moved) > 0, 'connections have not moved in every pool: ' . json_encode($moved));
        // The first requests may close a cycle before any has asked for its second connection.
        Check::that($this->outcomes['cycle'] <= 2, "{$this->outcomes['cycle']} cycles of waits");
        ksort($this->outcomes);
        $figures = ['rounds and kills' => $this->rounds, 'moved' => array_sum($moved)] + $this->outcomes;
        return json_encode($figures) . "\n        " . $this->checkSizes();
    }

    /** @return list<string> The pools whose budget is all that their account has. */
    private function capped(): array
    {
        return array_values(array_diff(array_keys($this->pools), ['names', 'silent']));
    }

    /** @param list<string> $programs */
    private function start(array $programs = self::QUICK): Worker
    {
        $ini = ['lanepool.auto_pool' => SoakJobs::MAX];
        $ini += $programs === self::QUICK ? [] : ['mysqlnd.net_read_timeout' => 1];
        $worker = $this->box->worker(null, ['prlimit', '--nofile=1024'], $ini, 'soak');
        $accounts = array_map(fn (array $it): Account => $it[1], $this->pools);
        $worker->call('prepare', $accounts, $this->lockedTable, mt_rand());
        return $worker;
    }

    /** @return array<string, mixed> */
    private function stats(string $pool): array
    {
        return $this->observer->call('stats', $pool);
    }

    private function watchServers(float $ms): void
    {
        for ($end = Clock::ms() + $ms; Clock::ms() < $end; usleep(50_000)) {
            foreach ($this->capped() as $pool) {
                $sessions = $this->pools[$pool][0]->sessions($this->pools[$pool][1]);
                $most = SoakJobs::MAX + (self::EXTRA_SESSIONS[$pool] ?? self::EXTRA_SESSIONS['any']);
                Check::that($sessions <= $most, "the server has $sessions sessions of pool $pool");
            }
        }
    }

    private function hear(int $number, Worker $worker): void
    {
        $reply = $worker->receive();
        foreach ($reply['outcomes'] as $outcome => $count) {
            Check::that(!str_starts_with($outcome, 'FAILED'), "in round $this->rounds, $outcome");
            $this->outcomes[$outcome] = ($this->outcomes[$outcome] ?? 0) + $count;
        }
        if ($number < self::SURVIVORS) {
            $this->sizes[$number][] = ['descriptors' => $reply['descriptors'], 'kib' => $reply['kib']];
        }
    }

    /** A worker with a lower figure does one job and sleeps, while another goes on. */
    private function deploy(): void
    {
        ($old = $this->start())->call('useWithMax', 'deployed', 1);
        Check::eventually(SoakJobs::MAX, function (): int {
            $this->workers[0][0]->call('deployed');
            return $this->stats('deployed')['max_size'];
        }, 'the limit beside an idle worker');
        $old->quit();
    }

    /** Compares the second quarter of the run with the last. A short run has not settled by then. */
    private function checkSizes(): string
    {
        $most = fn (string $what, int $quarter): int => max(array_map(
            fn (array $sizes): int => max(array_column(
                array_slice($sizes, intdiv($quarter * $this->rounds, 4), intdiv($this->rounds, 4) + 1),
                $what,
            )),
            $this->sizes,
        ));
        [$descriptors, $before, $after] = [$most('descriptors', 3), $most('kib', 1), $most('kib', 3)];
        Check::that($descriptors < 300, "a survivor has $descriptors descriptors");
        Check::that($this->rounds < 40 || $after <= $before + 1024, "a survivor has grown from $before to $after KiB");
        $descriptors = "{$most('descriptors', 1)} and then $descriptors descriptors";
        return "the largest survivor has $before and then $after KiB, and $descriptors";
    }
}
