--TEST--
A stream that times out while its worker sleeps is hung up, and destroyed once later
--FILE--
<?php
use Lanepool\Scope;
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$peers = [];
$pool = new Pool(function () use (&$peers): object {
    [$stream, $peers[]] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    return (object) ['id' => count($peers), 'stream' => $stream];
}, announceDestroy(...), 1, 20, socket: fn (object $client) => $client->stream);

$pool->with(fn (object $client) => fwrite($client->stream, 'hello'));
var_dump(stream_get_contents($peers[0]));
echo $pool->acquire()->get()->id, "\n";
?>
--EXPECTF--
string(5) "hello"
destroy 1
2
destroy 2
