<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** What a move means for the moves that may follow it. In session mode the first five are alike. */
enum Effect
{
    /** It needs a connection only while it runs. */
    case Borrows;
    /** It borrows, and only looks at the session. */
    case Probes;
    /** It may keep the connection. */
    case Pins;
    /** It begins a transaction, and sets hidden state inside. */
    case Guards;
    /** It leaves hidden state outside a transaction, on which the task may not rely. */
    case Hides;
    case Releases;
    case Ends;
    /** It is the administrator's, and needs every connection to be idle. */
    case KillsIdle;
}
