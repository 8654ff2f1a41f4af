<?php

// The hits of a Site's statement cache so far. Only its workers' user may read the pool's file.

declare(strict_types=1);

preg_match_all('/^oxphp_shared_pool_statement_cache_hits_total\{.*\} (\d+)$/m', Lanepool\metrics(), $found);
echo json_encode(['value' => array_sum($found[1])]);
