<?php

// A prepared SELECT on Lanepool\PDO and on plain PDO, on the protocol of src/foreign.rs.

declare(strict_types=1);

const SQL = 'SELECT name FROM items WHERE id = ?';

$file = tempnam(sys_get_temp_dir(), 'lanepool');
$dsns = ['sqlite' => "sqlite:$file", 'pgsql' => getenv('LANEPOOL_PGSQL_DSN')];
$loops = [
    'each' => static function (PDO $db): void {
        for ($i = 0; $i < 16; $i++) {
            $statement = $db->prepare(SQL);
            $statement->execute([1]);
            $statement->fetchAll();
            unset($statement);
        }
    },
    'once' => static function (PDO $db, PDOStatement $statement): void {
        for ($i = 0; $i < 16; $i++) {
            $statement->execute([1]);
            $statement->fetchAll();
        }
    },
];

while (($line = fgets(STDIN)) !== false) {
    [$name, $loop, , , $time] = explode(' ', $line);
    [$driver, $loop] = explode('-', $loop);
    $db = $name === 'pooled' ? new Lanepool\PDO($dsns[$driver]) : new PDO($dsns[$driver]);
    $db->exec('CREATE TABLE IF NOT EXISTS items (id integer PRIMARY KEY, name text)');
    $db->exec("INSERT INTO items VALUES (1, 'one') ON CONFLICT DO NOTHING");
    $statement = $loop === 'once' ? $db->prepare(SQL) : null;
    $loops[$loop]($db, $statement);
    $start = hrtime(true);
    for ($count = 0; ($elapsed = hrtime(true) - $start) < (int) $time; $count += 16) {
        $loops[$loop]($db, $statement);
    }
    unset($statement, $db);
    echo "$elapsed\n$count\n\n";
}
unlink($file);
