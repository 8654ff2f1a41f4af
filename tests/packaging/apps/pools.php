<?php

/* One query through each kind of pool. */

declare(strict_types=1);

$connect = fn (): PDO => new PDO('sqlite:app.db');
$ask = fn (PDO $db): int => $db->query('SELECT 6 * 7')->fetchColumn();

$shared = new OxPHP\Shared\Pool($connect, name: 'app', scope: Lanepool\Scope::Host);
$async = new Async\Pool($connect);
echo $shared->with($ask), ' ', $ask($async->acquire()), ' ', $ask(new Lanepool\PDO('sqlite:app.db'));
