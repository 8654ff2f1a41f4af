<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Doctrine\DBAL\Connection;

final class OwnWrapper extends Connection
{
}
