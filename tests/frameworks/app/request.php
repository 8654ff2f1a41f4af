<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/bootstrap.php';

['framework' => $framework, 'config' => $config, 'sql' => $sql] = json_decode($_SERVER['JOB'], true);
$row = $framework === 'Laravel'
    ? Frameworks::laravel($config)->connection()->selectOne($sql)
    : Frameworks::doctrine($config)->fetchAssociative($sql);
echo json_encode(['value' => array_values((array) $row)]);
