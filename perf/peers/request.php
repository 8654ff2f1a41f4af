<?php

// What constructing and freeing a pool adds to a request.

declare(strict_types=1);

use Lanepool\Scope;

[$kind] = json_decode($_SERVER['JOB']);
$factory = static fn (): object => new stdClass();
$name = $kind === 'extension' ? null : 'php';
$scope = $kind === 'host' ? Scope::Host : Scope::Process;

$start = hrtime(true);
new OxPHP\Shared\Pool($factory, maxSize: 8, name: $name, scope: $scope);
$time = hrtime(true) - $start;

echo json_encode(['value' => $time]);
