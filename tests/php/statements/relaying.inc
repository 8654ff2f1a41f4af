<?php

declare(strict_types=1);

// Relays connections on loopback to the port in its argument. It prints its own port, and then for each
// line of its input how many round trips there have been since the last.

$listener = stream_socket_server('tcp://127.0.0.1:0');
echo explode(':', stream_socket_get_name($listener, false))[1], "\n";
$context = stream_context_create(['socket' => ['tcp_nodelay' => true]]);
[$sockets, $peers, $isAsked, $trips] = [[], [], [], 0];
for (;;) {
    [$ready, $none] = [[$listener, ...$sockets, STDIN], null];
    stream_select($ready, $none, $none, null);
    foreach ($ready as $from) {
        if ($from === STDIN) {
            fgets(STDIN) or exit;
            echo $trips, "\n";
            $trips = 0;
        } elseif ($from === $listener) {
            $client = stream_socket_accept($listener);
            $server = stream_socket_client("tcp://127.0.0.1:$argv[1]", context: $context);
            $sockets += [(int) $client => $client, (int) $server => $server];
            $peers += [(int) $client => $server, (int) $server => $client];
            $isAsked[(int) $server] = false;
        } elseif (isset($sockets[(int) $from])) {
            [$to, $bytes] = [$peers[(int) $from], (string) stream_socket_recvfrom($from, 1 << 16)];
            if ($bytes === '') {
                unset($sockets[(int) $from], $sockets[(int) $to]);
                stream_socket_shutdown($to, STREAM_SHUT_RDWR);
                stream_socket_shutdown($from, STREAM_SHUT_RDWR);
                continue;
            }
            $isRequest = isset($isAsked[(int) $to]);
            $trips += (int) (!$isRequest && $isAsked[(int) $from]);
            $isAsked[(int) ($isRequest ? $to : $from)] = $isRequest;
            @fwrite($to, $bytes);
        }
    }
}
