<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use PDO;

final class MariaDb extends Database
{
    protected const DRIVER = 'mysql';

    public function lastStatement(int $session): int
    {
        return $this->number("SELECT query_id + 1 FROM information_schema.processlist WHERE id = $session");
    }

    public function aborted(): int
    {
        return $this->number("SHOW GLOBAL STATUS LIKE 'Aborted_clients'", 1);
    }

    public function sleep(float $seconds): string
    {
        return "SELECT SLEEP($seconds)";
    }

    public function sessionId(): string
    {
        return 'SELECT CONNECTION_ID()';
    }

    public function label(string $text): string
    {
        return "SET @label = '$text'";
    }

    public function readLabel(): string
    {
        return "SELECT COALESCE(@label, '')";
    }

    public function countStatements(): string
    {
        return "SELECT CAST(variable_value AS INT) FROM information_schema.global_status
            WHERE variable_name = 'Prepared_stmt_count'";
    }

    public function cipher(): string
    {
        return "SHOW SESSION STATUS LIKE 'Ssl_cipher'";
    }

    public function requireCertificate(string $user, string $trusted): void
    {
        $this->admin->exec("ALTER USER $user@'127.0.0.1' REQUIRE SUBJECT '/CN=$user'");
        $this->admin->exec($this->isMySql() ? 'ALTER INSTANCE RELOAD TLS' : 'FLUSH SSL');
    }

    public function isMySql(): bool
    {
        return !str_contains($this->admin->getAttribute(PDO::ATTR_SERVER_VERSION), 'MariaDB');
    }

    public function authenticationPlugin(string $user): string
    {
        return $this->admin->query("SELECT plugin FROM mysql.user WHERE user = '$user'")->fetchColumn();
    }

    public function end(int $session): void
    {
        $this->admin->exec("KILL $session");
    }

    protected function countSessions(string $users, bool $busy): int
    {
        $where = "user LIKE '$users'" . ($busy ? " AND command = 'Query'" : '');
        return $this->number("SELECT COUNT(*) FROM information_schema.processlist WHERE $where");
    }

    protected function createAccount(string $user, string $password, int $limit, ?string $ca, bool $unix): Account
    {
        $terms = 'REQUIRE ' . ($ca ? 'SSL' : 'NONE') . " WITH MAX_USER_CONNECTIONS $limit";
        $host = $unix ? 'localhost' : '127.0.0.1';
        $this->admin->exec("CREATE USER $user@'$host' IDENTIFIED BY '$password' $terms");
        $this->admin->exec("GRANT ALL ON lanepool.* TO $user@'$host'");
        $socket = $this->admin->query('SELECT @@socket')->fetchColumn();
        $dsn = $unix ? "mysql:unix_socket=$socket;dbname=lanepool" : $this->address;
        $option = class_exists(\Pdo\Mysql::class) ? \Pdo\Mysql::ATTR_SSL_CA : PDO::MYSQL_ATTR_SSL_CA;
        return new Account($dsn, $user, $password, $ca ? [$option => $ca] : []);
    }
}
