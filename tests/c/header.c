/* Built as C11 and as C++17: the header and its initializers work in both. */
#include <lanepool.h>

int main(void)
{
    lp_config config = LP_CONFIG_INIT;
    lp_stats stats = LP_STATS_INIT;
    bool good = lp_abi_version() == LP_ABI_VERSION && lp_config_check(&config) == NULL &&
                config.size == sizeof config && stats.size == sizeof stats && stats.acquired == 0;
    return good ? 0 : 1;
}
