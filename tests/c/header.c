/* Built as C11 and as C++17. Pins the numbers and layouts that compiled callers depend on. */
#include <lanepool.h>

#include <assert.h>

#define AT(type, field, offset) static_assert(offsetof(type, field) == (offset), #field " moved")
#define IS(name, number) static_assert((name) == (number), #name " changed")

IS(LP_OK, 0);
IS(LP_SATURATED, 1);
IS(LP_TIMEOUT, 2);
IS(LP_CLOSED, 3);
IS(LP_CREATE_FAILED, 4);
IS(LP_DEADLOCK, 5);
IS(LP_TOO_MANY_WAITERS, 6);
IS(LP_CANCELLED, 7);
IS(LP_NULL_ARGUMENT, 30);
IS(LP_BAD_ARGUMENT, 31);
IS(LP_STALE_LEASE, 32);
IS(LP_FOREIGN_LEASE, 33);
IS(LP_WRONG_THREAD, 34);
IS(LP_BUSY, 35);
IS(LP_WRONG_FORM, 36);
IS(LP_INTERNAL, 37);
IS(LP_DO_CREATE, 100);
IS(LP_DO_DESTROY, 101);
IS(LP_DO_WAIT, 102);
IS(LP_DO_CHORES, 103);

/* A config and statistics may grow at their ends. */
AT(lp_config, max_size, 4);
AT(lp_config, idle_timeout_ms, 8);
AT(lp_config, patience_us, 16);
AT(lp_config, portable, 24);
AT(lp_config, user_data, 32);
AT(lp_config, create, 40);
AT(lp_config, destroy, 48);
AT(lp_config, finalize, 56);
AT(lp_stats, waiting, 20);
AT(lp_stats, acquired, 24);
AT(lp_stats, evicted_rebalance, 128);

/* The library writes whole leases and operations, so these may not. */
AT(lp_lease, resource, 8);
IS(sizeof(lp_lease), 40);
AT(lp_op, pool, 8);
AT(lp_op, lease, 16);
IS(sizeof(lp_op), 184);

int main(void)
{
    lp_config config = LP_CONFIG_INIT;
    lp_stats stats = LP_STATS_INIT;
    bool good = lp_abi_version() == LP_ABI_VERSION && lp_config_check(&config) == NULL &&
                config.size == sizeof config && stats.size == sizeof stats && stats.acquired == 0;
    return good ? 0 : 1;
}
