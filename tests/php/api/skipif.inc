<?php

if (!is_file(dirname(getenv('LANEPOOL_EXTENSION')) . '/lanepool_client.so')) {
    die("skip lanepool_client.so is missing: 'make test-php' builds it");
}
