/* The hit from C, on the protocol of src/foreign.rs. */
#include <apr_general.h>
#include <apr_reslist.h>
#include <inttypes.h>
#include <lanepool.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SLOTS = 32,
    BATCH = 1024
};

static int resources[SLOTS];
static void *volatile sink;
static uint64_t elapsed;
static uint64_t pairs;

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void check(int status)
{
    if (status != 0) {
        abort();
    }
}

/* Inlined with its argument, so that no pool pays for an indirect call. */
static inline __attribute__((always_inline)) void repeat(void (*hit)(void *), void *pool,
                                                         uint64_t time)
{
    uint64_t start = now();

    for (pairs = 0; (elapsed = now() - start) < time; pairs += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            hit(pool);
        }
    }
}

static int make(void *user_data, void **resource)
{
    *resource = user_data;
    return 0;
}

static bool is_sound(void *user_data, void *resource)
{
    (void)user_data;
    return *(int *)resource == 0;
}

static inline void lanepool_hit(void *pool)
{
    lp_lease lease;

    check(lp_acquire(pool, &lease));
    sink = lease.resource;
    check(lp_release(pool, &lease));
}

static void run_lanepool(bool portable, bool checked, uint64_t time)
{
    lp_config config = LP_CONFIG_INIT;
    lp_pool *pool;

    config.portable = portable;
    config.create = make;
    config.user_data = resources;
    if (checked) {
        config.max_lifetime_ms = UINT64_C(30) * 60 * 1000;
        config.validate = is_sound;
        config.reset = is_sound;
    }
    check(lp_pool_new(&config, &pool));
    repeat(lanepool_hit, pool, time);
    check(lp_pool_free(pool));
}

typedef struct mutex_pool {
    pthread_mutex_t lock;
    pthread_cond_t available;
    int waiters;
    int count;
    void *idle[SLOTS];
} mutex_pool;

static inline void mutex_hit(void *argument)
{
    mutex_pool *pool = argument;

    pthread_mutex_lock(&pool->lock);
    while (pool->count == 0) {
        pool->waiters++;
        pthread_cond_wait(&pool->available, &pool->lock);
        pool->waiters--;
    }
    void *resource = pool->idle[--pool->count];
    pthread_mutex_unlock(&pool->lock);

    sink = resource;

    pthread_mutex_lock(&pool->lock);
    pool->idle[pool->count++] = resource;
    bool somebody_waits = pool->waiters > 0;
    pthread_mutex_unlock(&pool->lock);
    if (somebody_waits) {
        pthread_cond_signal(&pool->available);
    }
}

static void run_mutex(uint64_t time)
{
    mutex_pool pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .available = PTHREAD_COND_INITIALIZER};

    for (; pool.count < SLOTS; pool.count++) {
        pool.idle[pool.count] = &resources[pool.count];
    }
    repeat(mutex_hit, &pool, time);
}

static apr_status_t apr_make(void **resource, void *params, apr_pool_t *memory)
{
    (void)memory;
    return make(params, resource);
}

static apr_status_t apr_drop(void *resource, void *params, apr_pool_t *memory)
{
    (void)resource, (void)params, (void)memory;
    return APR_SUCCESS;
}

static inline void apr_hit(void *list)
{
    void *resource;

    check(apr_reslist_acquire(list, &resource));
    sink = resource;
    check(apr_reslist_release(list, resource));
}

static void run_apr(uint64_t time)
{
    apr_pool_t *memory;
    apr_reslist_t *list;

    check(apr_pool_create(&memory, NULL));
    check(apr_reslist_create(&list, 0, SLOTS, SLOTS, 0, apr_make, apr_drop, resources, memory));
    repeat(apr_hit, list, time);
    apr_pool_destroy(memory);
}

static void *serve(void *unused)
{
    char line[256];
    char pool[16];
    char loop[16];
    char nanoseconds[24];

    while (fgets(line, sizeof line, stdin)) {
        check(sscanf(line, "%15s %15s 1 32 %23s", pool, loop, nanoseconds) != 3);
        uint64_t time = strtoull(nanoseconds, NULL, 10);
        if (strcmp(pool, "pthread") == 0) {
            run_mutex(time);
        } else if (strcmp(pool, "apr") == 0) {
            run_apr(time);
        } else {
            run_lanepool(strcmp(pool, "portable") == 0, strcmp(loop, "checked") == 0, time);
        }
        printf("%" PRIu64 "\n%" PRIu64 "\n\n", elapsed, pairs);
        check(fflush(stdout));
    }
    return unused;
}

/* On a second thread: glibc skips a mutex's atomic instructions in a process that has only one. */
int main(void)
{
    pthread_t thread;

    check(apr_initialize());
    check(pthread_create(&thread, NULL, serve, NULL));
    check(pthread_join(thread, NULL));
    return 0;
}
