/* A server that accepts fewer connections than the pool may make. */
#include "../support/harness.h"

static void open_on_server_for_one(struct fixture *f)
{
    open_pool(f, 4);
    f->server_room = 1;
}

TEST(a_refused_acquire_waits_for_another_resource, ANY)
{
    struct worker worker;

    open_on_server_for_one(f);
    lp_lease lease = take(f);
    worker_start(&worker, f);
    worker_queue(&worker);
    CHECK(stats(f).server_limit >= 1);
    CHECK_OK(release(f, &lease));
    CHECK_OK(worker_result(&worker));
    CHECK_EQ(stats(f).failed, 0);
    CHECK_OK(worker_run(&worker, job_discard));
    worker_exit(&worker);
    close_pool(f);
}

TEST(a_thread_that_holds_the_only_other_resource_does_not_wait, ANY)
{
    lp_lease second;

    open_on_server_for_one(f);
    lp_lease first = take(f);
    CHECK_EQ(acquire(f, LP_FOREVER, &second), LP_CREATE_FAILED);
    CHECK_EQ(stats(f).waits, 0);
    CHECK_OK(release(f, &first));
    close_pool(f);
}

TEST(only_a_create_step_can_find_the_server_full, STEPS)
{
    lp_op op;

    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_EQ(lp_op_server_full(NULL), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_op_discard(f->pool, &lease, &op), LP_DO_DESTROY);
    CHECK_EQ(lp_op_server_full(&op), LP_BAD_ARGUMENT);
    CHECK_OK(drive(&op, LP_DO_DESTROY));
}
