<?php

/** @generate-class-entries */

namespace OxPHP\Shared;

interface Shareable
{
}
