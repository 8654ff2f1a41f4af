/*
 * The three ways to acquire, from a pool of buffers that any thread may use.
 *
 *     cc basic.c $(pkg-config --cflags --libs lanepool)
 */
#include <lanepool.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_SIZE = 64
};

static int make(void *user_data, void **resource)
{
    (void)user_data;
    *resource = malloc(BUFFER_SIZE);
    return *resource ? 0 : 1;
}

static void drop(void *user_data, void *resource)
{
    (void)user_data;
    free(resource);
}

static void use(char *buffer, const char *how)
{
    snprintf(buffer, BUFFER_SIZE, "a buffer from %s", how);
    puts(buffer);
}

int main(void)
{
    lp_config config = LP_CONFIG_INIT; /* 32 slots, 300 s idle, pinned */
    config.max_size = 8;
    config.idle_timeout_ms = 60000;
    config.portable = true;
    config.create = make;
    config.destroy = drop;
    config.user_data = NULL;

    lp_pool *pool;
    lp_status status = lp_pool_new(&config, &pool);
    if (status != LP_OK) {
        fprintf(stderr, "no pool: %s\n", lp_status_message(status));
        return EXIT_FAILURE;
    }

    lp_lease lease;
    if (lp_acquire(pool, &lease) == LP_OK) { /* waits */
        use(lease.resource, "lp_acquire");
        lp_release(pool, &lease);
    }
    if (lp_try_acquire(pool, &lease) == LP_OK) { /* else LP_SATURATED */
        use(lease.resource, "lp_try_acquire");
        lp_release(pool, &lease);
    }
    if (lp_acquire_timeout(pool, 100, &lease) == LP_OK) { /* ms; else LP_TIMEOUT */
        use(lease.resource, "lp_acquire_timeout");
        lp_release(pool, &lease);
    }

    lp_stats stats = LP_STATS_INIT;
    if (lp_pool_stats(pool, &stats) == LP_OK) {
        printf("%" PRIu64 " acquired, %" PRIu64 " created\n", stats.acquired, stats.created);
    }
    return lp_pool_free(pool) == LP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
