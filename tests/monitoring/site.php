<?php

/*
 * A web application that makes its pools anew for each request, as under FPM. On the command line
 * it is a worker that holds a lease for a minute.
 */

declare(strict_types=1);

use Lanepool\Scope;
use OxPHP\Shared\Pool;

$connect = fn (): object => new stdClass();
$unnamed = new Pool($connect);
if (!Lanepool\serve()) {
    $named = new Pool($connect, name: "odd \"\\\n\e[2J\xff", scope: Scope::Host);
    $named->with(fn () => null);
    ini_set('lanepool.track_holders', '1');
    $orders = new Pool($connect, maxSize: 2, name: 'orders', scope: Scope::Host);
    $orders->acquire()->discard();
    $orders->with(fn () => PHP_SAPI === 'cli' && sleep(60));
}
