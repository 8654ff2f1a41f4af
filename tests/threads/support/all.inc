<?php

declare(strict_types=1);

require __DIR__ . '/Connection.inc';
require __DIR__ . '/scenario.inc';
