--TEST--
Lanepool\serve() answers its own routes only
--INI--
lanepool.dir=/nonexistent/lanepool
--FILE--
<?php

$answers = [Lanepool\serve()];
$requests = [
    ['GET', '/index.php'],
    ['GET', "/metrics\0.php"],
    ['GET', ['/metrics']],
    ['GET', '/__ox_shared/summary?pretty'],
    ['HEAD', '/__ox_shared/summary'],
    ['GET', '/__ox_shared/entry'],
    ['GET', '/__ox_shared/entry?id=9'],
    ['DELETE', '/metrics'],
];
foreach ($requests as [$_SERVER['REQUEST_METHOD'], $_SERVER['REQUEST_URI']]) {
    ob_start();
    $answers[] = [Lanepool\serve(), http_response_code(), trim(ob_get_clean())];
}
$_SERVER = null;
$answers[] = Lanepool\serve();
echo str_replace('\"', "'", implode("\n", array_map(json_encode(...), $answers)));
?>
--EXPECT--
false
[false,false,""]
[false,false,""]
[false,false,""]
[true,200,"{'by_type':{'Pool':{'count':0,'bytes':0,'ops':0}}}"]
[true,200,""]
[true,400,"{'error':'give a pool's id as a whole number: ?id=N'}"]
[true,404,"{'error':'no pool has this id'}"]
[true,405,"{'error':'the routes are read-only: use GET or HEAD'}"]
false
