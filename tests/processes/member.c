/*
 * A worker in C, for support/Worker.php: member NAME MAX_SIZE. It replies once when it has joined,
 * and then to each of the commands "acquire", "tryAcquire", "release" and "stats".
 */
#include <lanepool.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LEASES = 16,
    PATIENCE_MS = 30000
};

static lp_lease leases[MAX_LEASES];
static size_t held;

static int make(void *user_data, void **resource)
{
    *resource = user_data;
    return 0;
}

static void reply(lp_status status)
{
    if (status == LP_OK || status == LP_SATURATED) {
        printf("{\"value\":%s}\n", status == LP_OK ? "true" : "false");
    } else {
        printf("{\"error\":\"%s\"}\n", lp_status_message(status));
    }
}

static void reply_with_stats(const lp_pool *pool)
{
    lp_stats stats = LP_STATS_INIT;

    lp_pool_stats(pool, &stats);
    printf("{\"value\":{\"id\":%" PRIu64 ",\"maxSize\":%" PRIu32 ",\"inUse\":%" PRIu32
           ",\"idle\":%" PRIu32 ",\"waiting\":%" PRIu32 ",\"acquired\":%" PRIu64
           ",\"created\":%" PRIu64 ",\"revoked\":%" PRIu64 "}}\n",
           lp_pool_id(pool), stats.max_size, stats.in_use, stats.idle, stats.waiting,
           stats.acquired, stats.created, stats.revoked);
}

static void run(lp_pool *pool, const char *command)
{
    bool waits = strstr(command, "\"acquire\"") != NULL;

    if ((waits || strstr(command, "\"tryAcquire\"")) && held < MAX_LEASES) {
        lp_status status = waits ? lp_acquire_timeout(pool, PATIENCE_MS, &leases[held])
                                 : lp_try_acquire(pool, &leases[held]);
        held += status == LP_OK;
        reply(status);
    } else if (strstr(command, "\"release\"") && held > 0) {
        reply(lp_release(pool, &leases[--held]));
    } else if (strstr(command, "\"stats\"")) {
        reply_with_stats(pool);
    } else {
        reply(LP_BAD_ARGUMENT);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3 || setvbuf(stdout, NULL, _IOLBF, 0) != 0) {
        return EXIT_FAILURE;
    }
    lp_config config = LP_CONFIG_INIT;
    config.name = argv[1];
    config.max_size = (uint32_t)strtoul(argv[2], NULL, 10);
    config.scope = LP_SCOPE_HOST;
    config.portable = true;
    config.create = make;

    lp_pool *pool;
    lp_status status = lp_pool_new(&config, &pool);
    reply(status);
    if (status != LP_OK) {
        fprintf(stderr, "%s\n", lp_sharing_error());
        return EXIT_FAILURE;
    }
    for (char command[64]; fgets(command, sizeof command, stdin);) {
        run(pool, command);
    }
    while (held > 0) {
        lp_release(pool, &leases[--held]);
    }
    return lp_pool_free(pool) == LP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
