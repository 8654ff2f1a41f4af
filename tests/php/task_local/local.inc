<?php

declare(strict_types=1);

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/Counter.inc';
require __DIR__ . '/Loud.inc';
