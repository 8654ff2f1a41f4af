--TEST--
A TLS connection that PHP code makes during a login is not taken for the login's own
--EXTENSIONS--
openssl
--INI--
lanepool.auto_pool=1
--SKIPIF--
<?php require __DIR__ . '/skipif.inc'; ?>
--FILE--
<?php
require __DIR__ . '/drivers.inc';

/** Gives the CA file, once it has a TLS connection of its own. The peer is PostgreSQL. */
final class Vault
{
    public static array $connections = [];
    public mixed $context;
    private mixed $file;

    public function stream_open(): bool
    {
        preg_match('/port=(\d+)/', dsn('pgsql'), $port);
        $context = stream_context_create(['ssl' => ['verify_peer' => false, 'verify_peer_name' => false]]);
        self::$connections[] = $socket = stream_socket_client("tcp://127.0.0.1:$port[1]", context: $context);
        fwrite($socket, pack('NN', 8, 80877103));
        same([fread($socket, 1), stream_socket_enable_crypto($socket, true, STREAM_CRYPTO_METHOD_TLS_CLIENT)], ['S', true]);
        // A start-up packet of no version, so that records have passed both ways.
        [fwrite($socket, pack('NN', 8, 0)), fread($socket, 1000)];
        return (bool) $this->file = fopen(getenv('LANEPOOL_TLS_CA'), 'r');
    }

    public function stream_read(int $size): string
    {
        return fread($this->file, $size);
    }

    public function stream_eof(): bool
    {
        return feof($this->file);
    }
}

stream_wrapper_register('vault', Vault::class);
onEachLink(function (): void {
    if ($GLOBALS['hasTls'] && in_array('pgsql', drivers(), true)) {
        $connect = fn () => pdo([mysqlOption('SSL_CA') => 'vault://ca']);
        same([session($connect()), count(Vault::$connections)], [session($connect()), 1]);
    }
}, ['mysql']);
?>
--EXPECT--
done
