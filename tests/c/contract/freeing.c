/* lp_pool_free against callers that hold neither a lease nor a place in the queue. */
#include "../support/harness.h"

#include <string.h>
#include <sys/prctl.h>

static lp_status job_drain(struct worker *worker)
{
    return drain(worker->fixture, LONG_MS);
}

static void try_to_free(struct fixture *f)
{
    CHECK_EQ(lp_pool_free(f->pool), LP_BUSY);
}

TEST(free_is_refused_during_a_drain, CALLBACKS)
{
    struct worker drainer;
    open_pool(f, 1);
    worker_start(&drainer, f);
    CHECK_OK(worker_run(&drainer, job_warm));
    /* The slot is then held by a chore, which alone would not keep free away. */
    f->on_destroy = try_to_free;
    CHECK_OK(worker_run(&drainer, job_drain));
    CHECK_EQ(f->destroyed, 1);
    worker_exit(&drainer);
}

TEST(free_is_refused_while_an_acquire_asks_the_strategy, STEPS)
{
    lp_op op;
    use_strategy(f);
    open_pool(f, 1);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_INACTIVE));
    CHECK_EQ(lp_op_acquire(f->pool, LP_NO_WAIT, 0, &op), LP_DO_ASK_RECOVER);
    try_to_free(f);
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));
}

TEST(free_is_refused_while_an_acquire_does_chores, STEPS)
{
    lp_op op;
    open_pool(f, 1);
    warm(f, 1);
    CHECK_OK(lp_pool_evict(f->pool, NULL));
    CHECK_EQ(lp_op_acquire(f->pool, LP_NO_WAIT, 0, &op), LP_DO_CHORES);
    run_chores(NULL);
    CHECK_EQ(f->destroyed, 1);
    try_to_free(f);
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
}

static lp_status job_finish_chore(struct worker *worker)
{
    return drive(worker->argument, LP_DO_DESTROY);
}

TEST(a_chore_that_ends_on_another_thread_leaves_the_first_its_next, STEPS &PORTABLE)
{
    lp_op op;
    struct worker helper;
    open_pool(f, 2);
    warm(f, 2);
    CHECK_OK(lp_pool_evict(f->pool, NULL));
    CHECK_EQ(lp_op_chore(NULL, &op), LP_DO_DESTROY);
    worker_start(&helper, f);
    helper.argument = &op;
    CHECK_OK(worker_run(&helper, job_finish_chore));
    worker_exit(&helper);
    run_chores(NULL);
    CHECK_EQ(f->destroyed, 2);
}

static int make_nothing(void *unused, void **resource)
{
    *resource = unused;
    return 0;
}

static void check_finalizing_thread(void *count)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    CHECK(strcmp(name, "lanepool") != 0);
    ++*(atomic_int *)count;
}

TEST(the_maintenance_thread_leaves_finalize_to_another, ONCE)
{
    static atomic_int finalized;
    lp_config config = LP_CONFIG_INIT;
    config.portable = true;
    config.idle_timeout_ms = 1;
    config.create = make_nothing;
    config.finalize = check_finalizing_thread;
    config.user_data = &finalized;
    for (int round = 1; round <= 50; round++) {
        lp_pool *pool = NULL;
        lp_lease lease;
        lp_stats now = LP_STATS_INIT;
        CHECK_OK(lp_pool_new(&config, &pool));
        CHECK_OK(lp_acquire(pool, &lease));
        CHECK_OK(lp_release(pool, &lease));
        /* The eviction gives the maintenance thread a hold on the pool, which it drops last. */
        EVENTUALLY(lp_pool_stats(pool, &now) == LP_OK && now.idle + now.in_use == 0);
        CHECK_OK(lp_pool_free(pool));
        EVENTUALLY(finalized == round);
    }
}
