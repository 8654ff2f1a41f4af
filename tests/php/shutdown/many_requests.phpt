--TEST--
One process serves requests that end in every bad way, and loses no pool, descriptor or memory
--FILE--
<?php
require __DIR__ . '/../helpers.inc';

$server = proc_open(
    [PHP_BINARY, '-n', '-c', php_ini_loaded_file(), '-q', '-S', '127.0.0.1:0', __DIR__ . '/requests.inc'],
    [2 => ['pipe', 'w']],
    $pipes,
);
preg_match('~http://127\.0\.0\.1:\d+~', fgets($pipes[2]), $match);
$context = stream_context_create(['http' => ['ignore_errors' => true, 'timeout' => 30]]);
$get = fn (string $path) => file_get_contents("$match[0]/$path", context: $context);

// Under valgrind there is no memory limit, and freed memory is held back: that run checks accesses.
$plain = getenv('USE_ZEND_ALLOC') !== '0';
$ways = [
    'factory' => 'Cannot redeclare', 'body' => 'Cannot redeclare', 'destroy' => 'Cannot redeclare',
    'exit' => 'exit', 'exception' => 'Uncaught',
] + ($plain ? ['memory' => 'Allowed memory size'] : []);
$serve = function (int $rounds) use ($ways, $get): array {
    while ($rounds--) {
        foreach ($ways as $way => $expected) {
            if (!str_contains($body = $get($way), $expected)) {
                echo "$way answered: $body\n";
            }
        }
    }
    return json_decode($get('health'));
};

try {
    [, $filesBefore, $kbBefore] = $serve($plain ? 50 : 1);
    [$capacity, $filesAfter, $kbAfter] = $serve($plain ? 200 : 1);
} finally {
    proc_terminate($server, 2);
    proc_close($server);
}

echo "capacity $capacity\n";
echo 'descriptors lost: ', $filesAfter - $filesBefore, "\n";
// 24,000 pools were made meanwhile.
echo $plain && $kbAfter - $kbBefore > 1024 ? "grew from $kbBefore to $kbAfter kB\n" : "no growth\n";
?>
--EXPECT--
capacity 2
descriptors lost: 0
no growth
