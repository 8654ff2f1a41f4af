<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use Fiber;
use Lanepool\Mode;
use Lanepool\PDO as PooledPDO;
use Lanepool\Scope;
use PDO;
use Pdo\Mysql;
use PDOException;

/** A named Lanepool\PDO, and steps to take on it. A step is a query, or a method's name and arguments. */
final class Site
{
    /** @var list<mixed> What is left for the request's end. */
    private static array $left = [];

    private PDO $pdo;

    /**
     * @param array<string, mixed> $account
     * @param array<string, mixed> $pool The ATTR_POOL_ options, by the rest of their names. MODE is a case's name.
     */
    public function __construct(array $account, array $pool = [], bool $host = false, bool $callback = false)
    {
        $pool += ['NAME' => Tenant::NAME, 'SCOPE' => $host ? Scope::Host : Scope::Process];
        $pool['MODE'] = constant(Mode::class . '::' . ($pool['MODE'] ?? 'Session'));
        if ($callback) {
            $pool['CREDENTIALS'] = static fn (): array => [$account['username'], $account['password']];
            $account['username'] = $account['password'] = null;
        }
        foreach ($pool as $name => $value) {
            $account['options'][constant(PooledPDO::class . "::ATTR_POOL_$name")] = $value;
        }
        $this->pdo = new PooledPDO(...$account);
    }

    /**
     * @param array<string, mixed> $site
     * @param list<string|list<mixed>> $steps
     * @param list<string|list<mixed>> $after Steps that follow the reply.
     */
    public static function serve(array $site, array $steps, array $after = []): void
    {
        self::$left[] = $self = new self(...$site);
        Reply::with(fn (): array => ['pid' => getmypid(), 'answers' => $self->run($steps)]);
        $self->run($after);
    }

    /**
     * @param list<string|list<mixed>> $steps
     * @return list<mixed> The answers that are not null.
     */
    public function run(array $steps): array
    {
        $take = fn (string|array $it) => is_string($it) ? $this->ask($it) : $this->{$it[0]}(...array_slice($it, 1));
        return array_values(array_filter(array_map($take, $steps), fn (mixed $it): bool => $it !== null));
    }

    private function ask(string $query): mixed
    {
        return $this->pdo->query($query)->fetchColumn();
    }

    private function exec(string $sql): void
    {
        $this->pdo->exec($sql);
    }

    private function prepared(string $sql): void
    {
        $this->pdo->prepare($sql)->execute();
    }

    private function call(string $method, mixed ...$arguments): void
    {
        $this->pdo->$method(...$arguments);
    }

    private function get(string $method, mixed ...$arguments): mixed
    {
        return $this->pdo->$method(...$arguments);
    }

    /** @return array{string, mixed} The statement's class, and its first row. */
    private function row(string $query): array
    {
        $statement = $this->pdo->query($query);
        return [$statement::class, $statement->fetch()];
    }

    /** Has a random text come back through a statement that the server prepares. */
    private function nonce(): void
    {
        [$inText, $bound] = [bin2hex(random_bytes(8)), bin2hex(random_bytes(8))];
        $this->pdo->setAttribute(PDO::ATTR_EMULATE_PREPARES, false);
        $statement = $this->pdo->prepare("SELECT CONCAT('$inText', CAST(? AS CHAR(16)))");
        $statement->execute([$bound]);
        if (($answer = $statement->fetchColumn()) !== $inText . $bound) {
            throw new PDOException("sent $inText$bound, and got $answer");
        }
    }

    /** Quotes bytes before anything else is sent, and returns those that the server read. Both are in hex. */
    private function quoted(string $hex): string
    {
        return bin2hex((string) $this->ask('SELECT ' . $this->pdo->quote(hex2bin($hex))));
    }

    private function unbuffer(): void
    {
        $option = class_exists(Mysql::class) ? Mysql::ATTR_USE_BUFFERED_QUERY : PDO::MYSQL_ATTR_USE_BUFFERED_QUERY;
        $this->pdo->setAttribute($option, false);
    }

    private function keepCursor(string $query): void
    {
        self::$left[] = $statement = $this->pdo->prepare($query, [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
        $statement->execute();
    }

    /** Executes the statement that was kept last. */
    private function again(): mixed
    {
        end(self::$left)->execute();
        return end(self::$left)->fetchColumn();
    }

    /** Frees the statements and fibers that were kept, oldest first. */
    private function letGo(): void
    {
        self::$left = [];
    }

    /**
     * @param list<string|list<mixed>> $steps
     * @return list<mixed>
     */
    private function inTask(array $steps): array
    {
        $fiber = new Fiber($this->run(...));
        $fiber->start($steps);
        return $fiber->getReturn();
    }

    private function useStatementClass(): void
    {
        $this->pdo->setAttribute(PDO::ATTR_STATEMENT_CLASS, [SiteStatement::class, [$this->pdo]]);
    }

    private function keepStatement(string $query, bool $executed): void
    {
        self::$left[] = $statement = $this->pdo->prepare($query);
        if ($executed) {
            $statement->execute();
        }
    }

    /** @param list<string|list<mixed>> $steps */
    private function inSuspendedFiber(array $steps): void
    {
        self::$left[] = $fiber = new Fiber(function () use ($steps): void {
            $this->run($steps);
            Fiber::suspend();
        });
        $fiber->start();
    }

    /** Makes the object go before the request does. */
    private function forget(): void
    {
        self::$left = [];
        unset($this->pdo);
    }

    /** Takes the steps with `$spare` descriptors left. */
    private function withDescriptors(int $spare, string|array ...$steps): void
    {
        $limits = posix_getrlimit();
        posix_setrlimit(POSIX_RLIMIT_NOFILE, 100, $limits['hard openfiles']);
        $files = array_filter(array_map(fn (): mixed => @fopen('/dev/null', 'r'), range(1, 100)));
        array_splice($files, 0, $spare);
        $this->run($steps);
        posix_setrlimit(POSIX_RLIMIT_NOFILE, $limits['soft openfiles'], $limits['hard openfiles']);
    }

    private function closePool(): void
    {
        $this->pdo->getPool()->close();
    }

    private function quit(): never
    {
        exit;
    }

    private function crash(): void
    {
        ini_set('log_errors', '0');
        ini_set('memory_limit', '8M');
        self::$left[] = str_repeat('x', 16 << 20);
    }

    private function crashInCall(): void
    {
        $this->pdo->setAttribute(PDO::ATTR_STATEMENT_CLASS, [SiteStatement::class, [$this->pdo, $this->crash(...)]]);
        $this->attempt('SELECT 1');
    }

    private function keepLargeObject(): void
    {
        self::$left[] = @$this->pdo->pgsqlLOBOpen(@$this->pdo->pgsqlLOBCreate(), 'w');
    }

    private function throwUncaught(): never
    {
        ini_set('log_errors', '0');
        throw new PDOException('uncaught');
    }

    private function wait(string $gate): void
    {
        Gate::pass($gate);
    }

    /** Runs a statement from a shutdown function, a destructor and a session's save handler. */
    private function execLate(string $sql): void
    {
        $write = fn (): bool => $this->pdo->prepare($sql)->execute();
        register_shutdown_function($write);
        self::$left[] = new class ($write) {
            public function __construct(private readonly Closure $write)
            {
            }

            public function __destruct()
            {
                ($this->write)();
            }
        };
        // Not as a shutdown function, so that PHP writes the session last of all.
        session_set_save_handler(new SessionWriter($write), false);
        session_start(['use_cookies' => 0, 'cache_limiter' => '']);
        $_SESSION['seen'] = true;
    }

    /** @return array{descriptors: int, heap: int, kilobytes: int} */
    private function usage(): array
    {
        preg_match('/RssAnon:\s*(\d+)/', file_get_contents('/proc/self/status'), $resident);
        $descriptors = count(array_filter(range(0, 255), function (int $number): bool {
            clearstatcache();
            return is_link("/proc/self/fd/$number");
        }));
        return ['descriptors' => $descriptors, 'heap' => memory_get_usage(), 'kilobytes' => (int) $resident[1]];
    }

    /**
     * @param list<string|list<mixed>> $steps
     * @return list<mixed> What each step gave in a child, which has ended by now.
     */
    private function inChild(array $steps): array
    {
        [$parent, $child] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        $pid = pcntl_fork();
        if ($pid === 0) {
            fwrite($child, json_encode(array_map($this->attempt(...), $steps)) . "\n");
            exit;
        }
        fclose($child);
        pcntl_waitpid($pid, $status);
        return [$status, ...json_decode(fgets($parent) ?: '[]')];
    }

    /**
     * @param string|list<mixed> $step
     * @return array<int, mixed> The errorInfo of the exception that it must throw.
     */
    private function errorOf(string|array $step): array
    {
        try {
            $this->run([$step]);
        } catch (PDOException $error) {
            return $error->errorInfo;
        }
        throw new PDOException('the step succeeded');
    }

    /** @param string|list<mixed> $step */
    private function attempt(string|array $step): mixed
    {
        try {
            return @$this->run([$step])[0] ?? 'done';
        } catch (PDOException) {
            return 'failed';
        }
    }
}
