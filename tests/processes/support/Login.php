<?php

declare(strict_types=1);

namespace Lanepool\Tests;

/**
 * A way to connect, and its settings. Those have libpq's names on both servers: StockHandle translates
 * them for MySQL. As JSON, these are the named arguments of a StockHandle.
 */
final class Login
{
    /** @param array<string, string|int> $settings */
    private function __construct(public readonly string $api, public readonly array $settings)
    {
    }

    /**
     * Makes a test for each way to connect out of one that takes a Sandbox, a Database and a Login. That
     * is a new account's, with the strictest TLS. The server would let it in without TLS too.
     *
     * @param list<string> $apis
     * @return array<string, callable>
     */
    public static function each(
        string $name,
        callable $test,
        array $apis = ['pdo_pgsql', 'pg_connect', 'pdo_mysql', 'mysqli'],
    ): array {
        $tests = [];
        foreach ($apis as $api) {
            $tests["$name, with $api"] = function (Sandbox $box) use ($api, $test): ?string {
                $db = (str_contains($api, 'pg') ? new Postgres() : new MariaDb())->quiet();
                return $test($box, $db, self::create($db, $api));
            };
        }
        return $tests;
    }

    /** A copy with other settings. Null removes one. */
    public function with(string|int|null ...$settings): self
    {
        return new self($this->api, array_filter($settings + $this->settings, fn (mixed $it) => $it !== null));
    }

    /** For Database::sessions(). */
    public function account(): Account
    {
        return new Account('', $this->settings['user'], '');
    }

    public static function create(Database $db, string $api): self
    {
        if (!extension_loaded($extension = $api === 'pg_connect' ? 'pgsql' : $api)) {
            throw new Skipped("PHP lacks $extension");
        }
        $ca = getenv('LANEPOOL_TLS_CA') ?: throw new Skipped('PHP lacks openssl');
        $account = $db->account(80);
        parse_str(strtr(explode(':', $account->dsn, 2)[1], ';', '&'), $address);
        $own = ['user' => $account->username, 'password' => $account->password];
        $tls = ['sslmode' => 'verify-full', 'sslrootcert' => $ca];
        // Named files, since libpq would look in a home folder that may be closed to the worker.
        $libpq = ['channel_binding' => 'require', 'sslcert' => "$ca.none", 'sslcrl' => "$ca.none"];
        return new self($api, $own + $tls + ($db instanceof Postgres ? $libpq : []) + $address);
    }
}
