<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

/** MariaDB's own count of the connections that have been made since this was created. */
final class Logins
{
    private readonly PDO $admin;
    /** @var array<string, int> */
    private readonly array $before;

    public function __construct()
    {
        $this->admin = new PDO(getenv('LANEPOOL_MYSQL_DSN'));
        // It sets Max_used_connections to the number that are open.
        $this->admin->exec('FLUSH STATUS');
        $this->before = $this->status();
    }

    public function attempted(): int
    {
        return $this->growthOf('Connections');
    }

    public function refused(): int
    {
        return $this->growthOf('Aborted_connects');
    }

    /** The most that were open at once, with those that had yet to log in. */
    public function peak(): int
    {
        return $this->growthOf('Max_used_connections');
    }

    public function __toString(): string
    {
        return "{$this->attempted()} logins, {$this->refused()} refused";
    }

    private function growthOf(string $variable): int
    {
        return $this->status()[$variable] - $this->before[$variable];
    }

    /** @return array<string, int> */
    private function status(): array
    {
        return array_map(intval(...), $this->admin->query('SHOW GLOBAL STATUS')->fetchAll(PDO::FETCH_KEY_PAIR));
    }
}
