--TEST--
A child cannot reach a socket that the socket callback named, as a stream or as a number
--EXTENSIONS--
pcntl
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

/** The number of a socket's descriptor. */
function descriptorOf(mixed $stream): int
{
    $target = 'socket:[' . fstat($stream)['ino'] . ']';
    return (int) basename(current(array_filter(glob('/proc/self/fd/*'), fn ($path) => @readlink($path) === $target)));
}

$callbacks = [
    'unprotected' => null,
    'stream' => fn (object $link) => $link->stream,
    'number' => fn (object $link): int => descriptorOf($link->stream),
];
foreach ($callbacks as $name => $socket) {
    [$ours, $peer] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    $pool = new Pool(fn (): object => (object) ['stream' => $ours], socket: $socket);
    $pool->acquire();

    inChild(fn () => @fwrite($ours, 'child, '));
    $pool->with(fn (object $link) => fwrite($link->stream, "parent\n"));
    echo "$name: ", fgets($peer);
}
?>
--EXPECT--
child ended
unprotected: child, parent
child ended
stream: parent
child ended
number: parent
