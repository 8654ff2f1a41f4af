<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;
use PgSql\Connection;

/** A request of an application that knows nothing of Lanepool. A step is a method's name and arguments. */
final class StockRequest
{
    private PDO $pdo;
    private Connection $link;

    /** @param array<string, mixed> $account */
    public function __construct(private readonly array $account)
    {
    }

    /**
     * @param array<string, mixed> $account
     * @param list<list<mixed>> $steps
     */
    public static function serve(array $account, array $steps): void
    {
        $GLOBALS['kept'] = $self = new self($account);
        $take = fn (array $step): mixed => $self->{$step[0]}(...array_slice($step, 1));
        Reply::with(fn (): array => array_values(array_filter(array_map($take, $steps), is_scalar(...))));
    }

    private function connect(bool $persistent = false): void
    {
        $options = [PDO::ATTR_PERSISTENT => $persistent] + ($this->account['options'] ?? []);
        $this->pdo = new PDO(...compact('options') + $this->account);
    }

    private function ask(string $query): mixed
    {
        return $this->pdo->query($query)->fetchColumn();
    }

    /** Runs a prepared statement, and gives its first value. */
    private function run(string $query, mixed ...$parameters): mixed
    {
        $statement = $this->pdo->prepare($query);
        $statement->execute($parameters);
        return $statement->fetchColumn();
    }

    private function metric(string $name): int
    {
        preg_match("/^oxphp_shared_pool_$name\{.*\} (\d+)$/m", \Lanepool\metrics(), $found);
        return (int) $found[1];
    }

    private function exec(string $sql): void
    {
        $this->pdo->exec($sql);
    }

    private function wait(string $gate): void
    {
        Gate::pass($gate);
    }

    private function crash(): void
    {
        ini_set('log_errors', '0');
        ini_set('memory_limit', '8M');
        $GLOBALS['ballast'] = str_repeat('x', 16 << 20);
    }

    /** Sends a query through ext/pgsql, and gives the session's number. */
    private function send(string $query): int
    {
        ['dsn' => $dsn, 'username' => $user, 'password' => $password] = $this->account;
        $this->link = pg_connect(strtr(substr($dsn, strlen('pgsql:')), ';', ' ') . " user=$user password=$password");
        pg_send_query($this->link, $query);
        return pg_get_pid($this->link);
    }

    private function cancel(): bool
    {
        return pg_cancel_query($this->link);
    }

    private function info(): string
    {
        ob_start();
        (new \ReflectionExtension('lanepool'))->info();
        return html_entity_decode(strip_tags(ob_get_clean()));
    }
}
