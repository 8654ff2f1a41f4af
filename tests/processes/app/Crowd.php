<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use RuntimeException;

/** Children of this process that borrow without a pause, and fork. They log whatever goes wrong. */
final class Crowd
{
    private readonly Ledger $ledger;
    private readonly int $supervisor;
    /** @var list<int> */
    private array $members = [];
    /** @var list<resource> Whoever is still at work has the second end open. */
    private array $working;

    /**
     * @param array<string, mixed> $login
     * @param array{session: string, mark: string, readMark: string} $sql The second is a format.
     */
    public function __construct(
        private readonly array $login,
        private readonly array $sql,
        string $ledger,
        int $size,
        int $seed,
    ) {
        mt_srand($seed);
        [$this->ledger, $this->supervisor] = [new Ledger($ledger), getmypid()];
        $this->working = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        while (count($this->members) < $size) {
            $this->members[] = $this->start();
        }
    }

    /** Kills a member, and starts another in its place. */
    public function replace(int $member): void
    {
        $this->ledger->note(Ledger::KILLED, pid: $pid = $this->members[$member]);
        posix_kill($pid, SIGKILL);
        self::await($pid, SIGKILL);
        $this->members[$member] = $this->start();
    }

    /** Returns once nobody borrows any more. The members live on, with what they keep. */
    public function rest(): void
    {
        touch("{$this->ledger->path}.rest");
        fclose($this->working[1]);
        stream_get_contents($this->working[0]);
    }

    private function start(): int
    {
        $seed = mt_rand();
        if (($pid = pcntl_fork()) !== 0) {
            return $pid;
        }
        mt_srand($seed);
        while (posix_getppid() === $this->supervisor && !file_exists("{$this->ledger->path}.rest")) {
            self::logErrors($this->work(...));
        }
        fclose($this->working[1]);
        while (posix_getppid() === $this->supervisor) {
            usleep(20_000);
        }
        exit;
    }

    /** One loan. Some have a fork during them, and some after, when the connection may be kept. */
    private function work(): void
    {
        [$dice, $child] = [mt_rand(0, 7), null];
        $this->borrow(function (StockHandle $handle) use ($dice, &$child): void {
            $child = $dice === 0 ? $this->fork($handle) : null;
        });
        $child = $dice === 1 ? $this->fork(null) : $child;
        if ($child) {
            self::await($child, 0);
        }
    }

    private function borrow(?callable $meanwhile = null): void
    {
        $handle = new StockHandle(...$this->login);
        $this->ledger->note(Ledger::TAKEN, (int) $handle->ask($this->sql['session']));
        Check::same('', $handle->ask($this->sql['readMark']), 'the mark of a borrowed session');
        $handle->ask(sprintf($this->sql['mark'], $mark = bin2hex(random_bytes(8))));
        $meanwhile && $meanwhile($handle);
        Check::same($mark, $handle->ask($this->sql['readMark']), "the borrower's own mark");
        $this->ledger->note(Ledger::GIVEN_BACK);
    }

    /** The child tries its parent's handle, borrows for itself, and runs every destructor. */
    private function fork(?StockHandle $inherited): int
    {
        if (($pid = pcntl_fork()) !== 0) {
            return $pid;
        }
        $this->ledger->note($inherited ? Ledger::FORKED_IN_LOAN : Ledger::FORKED_AFTER_LOAN);
        try {
            $inherited?->ask(sprintf($this->sql['mark'], 'child'));
            $inherited && error_log("a fork child has used its parent's handle");
        } catch (RuntimeException) {
            // That is the right outcome.
        }
        self::logErrors($this->borrow(...));
        exit;
    }

    private static function await(int $pid, int $expectedStatus): void
    {
        pcntl_waitpid($pid, $status);
        if ($status !== $expectedStatus) {
            error_log("process $pid has ended with status $status");
        }
    }

    private static function logErrors(callable $action): void
    {
        try {
            $action();
        } catch (\Throwable $error) {
            error_log($error->getMessage());
            exit(1);
        }
    }
}
