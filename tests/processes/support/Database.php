<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;
use PDOException;

/** A server that tests/php/servers has started, as its administrator sees it. */
abstract class Database
{
    protected const DRIVER = '';
    private const PREFIX = 'tenant';

    protected readonly PDO $admin;
    /** The DSN without a login. */
    protected readonly string $address;

    final public function __construct()
    {
        $dsn = getenv('LANEPOOL_' . strtoupper(static::DRIVER) . '_DSN');
        if (!$dsn || !extension_loaded('pdo_' . static::DRIVER)) {
            throw new Skipped('the server, or pdo_' . static::DRIVER . ', is not installed');
        }
        $this->admin = new PDO($dsn);
        $this->address = strstr($dsn, ';user=', true);
    }

    /**
     * Makes a test for each server out of one that takes a Database after its Sandbox.
     *
     * @return array<string, callable>
     */
    public static function each(string $name, callable $test): array
    {
        return [
            "$name, on PostgreSQL" => fn (Sandbox $box) => $test($box, (new Postgres())->quiet()),
            "$name, on MariaDB" => fn (Sandbox $box) => $test($box, (new MariaDb())->quiet()),
        ];
    }

    /** A new account, of which the server refuses more than `$limit` connections at once. */
    public function account(int $limit, bool $tls = false, bool $unix = false): Account
    {
        $certificate = $tls ? (getenv('LANEPOOL_TLS_CA') ?: throw new Skipped('PHP lacks openssl')) : null;
        $user = self::PREFIX . bin2hex(random_bytes(6));
        return $this->createAccount($user, bin2hex(random_bytes(16)), $limit, $certificate, $unix);
    }

    /** How many connections the account has, or of those how many are running a statement. */
    public function sessions(Account $account, bool $busy = false): int
    {
        return $this->countSessions($account->username, $busy);
    }

    /** Waits until the sessions of earlier tests have ended, and so have been counted. */
    public function quiet(): static
    {
        Check::eventually(0, fn () => $this->countSessions(self::PREFIX . '%', false), 'sessions of earlier tests');
        return $this;
    }

    /** Makes a table that every account may use, and returns its name. */
    public function table(string $columns): string
    {
        $name = 't' . bin2hex(random_bytes(6));
        $this->admin->exec("CREATE TABLE $name ($columns)");
        if ($this instanceof Postgres) {
            $this->admin->exec("GRANT ALL ON $name TO PUBLIC");
        }
        return $name;
    }

    public function exec(string $sql): void
    {
        $this->admin->exec($sql);
    }

    public function rows(string $table): int
    {
        return $this->number("SELECT COUNT(*) FROM $table");
    }

    /** Ends a session, and waits until it has gone. */
    public function kill(int $session): void
    {
        $this->end($session);
        Check::eventually(0, fn (): int => $this->lastStatement($session), "the statement of session $session");
    }

    /** Returns the server once it is back. This object is of no use afterwards. */
    public function restart(): static
    {
        $keeper = (int) getenv('LANEPOOL_' . strtoupper(static::DRIVER) . '_KEEPER');
        Check::that($keeper > 0 && posix_kill($keeper, SIGUSR1), 'the server has no keeper');
        $succeeds = function (callable $action): bool {
            try {
                return (bool) @$action();
            } catch (PDOException) {
                usleep(20_000);
                return false;
            }
        };
        Check::eventually(false, fn () => $succeeds(fn () => $this->number('SELECT 1')), 'the old server answers');
        Check::eventually(true, fn () => $succeeds(fn () => new static()), 'the new server answers');
        return new static();
    }

    /** A number that changes with each statement of a session, or 0 if there is no such session. */
    abstract public function lastStatement(int $session): int;

    /** How many clients have gone without the protocol's goodbye. */
    abstract public function aborted(): int;

    /** A statement that takes this long. */
    abstract public function sleep(float $seconds): string;

    /** A statement that gives the session's number. */
    abstract public function sessionId(): string;

    /** A statement that sets a variable of the session. */
    abstract public function label(string $text): string;

    /** A statement that gives that variable, or ''. */
    abstract public function readLabel(): string;

    /** How many prepared statements and cursors the server has, beside this one. */
    abstract public function countStatements(): string;

    /** A statement whose last column is the session's TLS cipher, or ''. */
    abstract public function cipher(): string;

    /** Makes an account need a client certificate with its name, from those that a file has. */
    abstract public function requireCertificate(string $user, string $trusted): void;

    /** Ends one of the sessions. */
    abstract public function end(int $session): void;

    /** @param string $users A pattern for LIKE. */
    abstract protected function countSessions(string $users, bool $busy): int;

    abstract protected function createAccount(
        string $user,
        string $password,
        int $limit,
        ?string $ca,
        bool $unix,
    ): Account;

    protected function number(string $query, int $column = 0): int
    {
        return (int) $this->admin->query($query)->fetchColumn($column);
    }
}
