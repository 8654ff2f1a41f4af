<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use PDO;

/** Counts round trips on their way to the server. */
final class Relay
{
    /** What a DSN has to end with. */
    public readonly string $dsn;

    /** @var resource */
    private mixed $process;
    /** @var list<resource> */
    private array $pipes = [];

    public function __construct()
    {
        $command = php([], __DIR__ . '/relaying.inc', part('port'));
        $this->process = proc_open($command, [['pipe', 'r'], ['pipe', 'w']], $this->pipes);
        $this->dsn = ';port=' . (int) fgets($this->pipes[1]);
    }

    public function __destruct()
    {
        fclose($this->pipes[0]);
        proc_close($this->process);
    }

    /** @return list<int> The round trips of each action. */
    public function count(PDO $db, Closure ...$actions): array
    {
        run($db, 'SELECT 0');
        $this->take();
        return array_map(fn (Closure $action): int => [$action($db), $this->take()][1], $actions);
    }

    private function take(): int
    {
        fwrite($this->pipes[0], "\n");
        return (int) fgets($this->pipes[1]);
    }
}
