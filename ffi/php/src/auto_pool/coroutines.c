#include "auto_pool/coroutines.h"

#include "loop/swoole.h"

#include <stdatomic.h>

static bool is_hooked(lp_dialect dialect)
{
    if (dialect == LP_DIALECT_MYSQL) {
        return lanepool_swoole_hooks("SWOOLE_HOOK_TCP") ||
               lanepool_swoole_hooks("SWOOLE_HOOK_UNIX");
    }
    return dialect == LP_DIALECT_POSTGRES && lanepool_swoole_hooks("SWOOLE_HOOK_PDO_PGSQL");
}

bool lanepool_is_left_to_swoole(lp_dialect dialect)
{
    static atomic_flag was_logged = ATOMIC_FLAG_INIT;

    if (EXPECTED(!is_hooked(dialect))) {
        return false;
    }
    if (!atomic_flag_test_and_set(&was_logged)) {
        php_log_err_with_severity("Lanepool: lanepool.auto_pool neither pools nor limits the "
                                  "connections that Swoole hooks in a coroutine. Use Lanepool\\PDO",
                                  LOG_WARNING);
    }
    return true;
}
