<?php

declare(strict_types=1);

use Lanepool\Tests\Client;

function_exists('pcntl_fork') || skip('it needs pcntl');
[$server, $address] = listen();

// EXAMPLE docs/php.md: socket:

$handle = $pool->acquire();
$client = $handle->get();
if (pcntl_fork() === 0) {
    set_error_handler(fn (): bool => true);
    $client->send('child');
    exit;
}
pcntl_wait($status);
$client->send('parent');
check('the first line that arrives', "parent\n", fgets(stream_socket_accept($server)));
