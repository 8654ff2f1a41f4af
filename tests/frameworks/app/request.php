<?php

declare(strict_types=1);

namespace Lanepool\Tests;

require __DIR__ . '/bootstrap.php';

['framework' => $framework, 'config' => $config, 'sql' => $sql, 'then' => $then] = json_decode($_SERVER['JOB'], true);
if ($framework === 'Laravel') {
    $db = Frameworks::laravel($config)->connection();
    $row = $db->selectOne($sql);
    array_map($db->statement(...), $then);
} else {
    $db = Frameworks::doctrine($config);
    $row = $db->fetchAssociative($sql);
    array_map($db->executeStatement(...), $then);
}
echo json_encode(['value' => array_values((array) $row)]);
