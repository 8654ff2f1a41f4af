<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;

/** The commands of a Worker that has `lanepool.auto_pool`. A login is a Login as an array. */
final class Borrower
{
    private ?StockHandle $handle = null;
    private PooledPDO $observed;
    private Crowd $crowd;

    /** @param array<string, mixed> $login */
    public function open(array $login): void
    {
        $this->handle = new StockHandle(...$login);
    }

    public function ask(string $sql): string
    {
        return $this->handle->ask($sql);
    }

    public function close(): void
    {
        $this->handle = null;
    }

    /**
     * Leaves this many connections idle.
     *
     * @param array<string, mixed> $login
     */
    public function fill(array $login, int $count): void
    {
        array_map(fn (): StockHandle => new StockHandle(...$login), range(1, $count));
    }

    /** @param array<string, mixed> $login One of mysqli. */
    public function sendAndClose(array $login, string $sql): void
    {
        (new StockHandle(...$login))->send($sql);
    }

    /**
     * Connects, runs the statements, and disconnects.
     *
     * @param array<string, mixed> $login
     * @return list<string>
     */
    public function visit(array $login, string ...$statements): array
    {
        return array_map((new StockHandle(...$login))->ask(...), $statements);
    }

    /**
     * The statistics of the login's budget. This worker's figure never lowers its limit.
     *
     * @param array<string, mixed> $login
     * @return array<string, mixed>
     */
    public function stats(array $login): array
    {
        $arguments = StockHandle::pdoArguments(...$login);
        $arguments['options'][PooledPDO::ATTR_POOL_SCOPE] = Scope::Host;
        $arguments['options'][PooledPDO::ATTR_POOL_MAX] = 100;
        return ($this->observed ??= new PooledPDO(...$arguments))->getPoolStats();
    }

    /** @return array<string, mixed> The entry of the folder's one pool, which has to be in use. */
    public function entry(): array
    {
        preg_match('/pool_id="(\d+)"/', \Lanepool\metrics(), $found);
        return \Lanepool\inspect((int) $found[1]);
    }

    /** @return array<string, string> What the extension shows of itself, in Base64. */
    public function reports(): array
    {
        ob_start();
        phpinfo();
        $reports = ['phpinfo' => ob_get_clean(), 'metrics' => \Lanepool\metrics()];
        return array_map(base64_encode(...), $reports + ['inspect' => print_r(\Lanepool\inspect(), true)]);
    }

    /** Writes this process's writable memory to a file. That leaves copies, so a second dump proves nothing. */
    public function dump(string $path): void
    {
        [$memory, $file] = [fopen('/proc/self/mem', 'r'), fopen($path, 'w')];
        stream_set_read_buffer($memory, 0);
        preg_match_all('/^(\w+)-(\w+) rw/m', file_get_contents('/proc/self/maps'), $regions, PREG_SET_ORDER);
        foreach ($regions as [, $start, $end]) {
            for ($at = hexdec($start); $at < hexdec($end); $at += 4096) {
                fseek($memory, $at);
                // A mapping may be longer than its file.
                fwrite($file, (string) @fread($memory, 4096));
            }
        }
    }

    /** Has a fork child dump its memory, and returns the child's status. */
    public function dumpChild(string $path): int
    {
        if (($pid = pcntl_fork()) === 0) {
            $this->dump($path);
            exit;
        }
        pcntl_waitpid($pid, $status);
        return $status;
    }

    /** @param array<string, mixed> $arguments Of a Crowd, on which the next two act. */
    public function gather(array $arguments): void
    {
        $this->crowd = new Crowd(...$arguments);
    }

    public function replace(int $member): void
    {
        $this->crowd->replace($member);
    }

    public function rest(): void
    {
        $this->crowd->rest();
    }
}
