<?php

/** @generate-class-entries */

namespace Lanepool;

function maintain(): void
{
}

function closeAll(): void
{
}
