/* min_size. */
#include "../support/harness.h"

static void open_with_minimum(struct fixture *f, uint32_t min_size, uint32_t max_size)
{
    f->config.min_size = min_size;
    open_pool(f, max_size);
    if (f->steps) {
        CHECK_EQ(f->created, 0);
        run_chores(f->pool);
    }
}

TEST(the_minimum_is_made_beforehand_and_counts_leases_too, ANY)
{
    open_with_minimum(f, 2, 4);
    CHECK_EQ(f->created, 2);
    CHECK_EQ(stats(f).idle, 2);
    CHECK_EQ(stats(f).acquired, 0);
    warm(f, 2);
    tend(f);
    CHECK_EQ(stats(f).created, 2);
}

TEST(the_minimum_is_made_again_after_a_discard_and_an_invalidation, ANY)
{
    open_with_minimum(f, 2, 4);
    lp_lease lease = take(f);
    CHECK_OK(discard(f, &lease));
    EVENTUALLY(tend(f) && stats(f).idle == 2);
    CHECK_EQ(f->created, 3);

    invalidate(f);
    EVENTUALLY(tend(f) && stats(f).idle == 2 && f->destroyed == 3);
    CHECK_EQ(f->created, 5);
    CHECK_OK(drain(f, LONG_MS));
    tend(f);
    CHECK_EQ(f->created, 5);
}

TEST(the_idle_timeout_spares_the_minimum, ANY)
{
    f->config.idle_timeout_ms = 10;
    open_with_minimum(f, 1, 3);
    warm(f, 3);
    EVENTUALLY(tend(f) && f->live == 1);
    int created = f->created;
    sleep_ms(60);
    tend(f);
    CHECK(f->live == 1 && f->created == created);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_refill_that_failed_is_tried_again, ANY)
{
    open_with_minimum(f, 1, 2);
    lp_lease lease = take(f);
    f->creations_left = 0;
    CHECK_OK(discard(f, &lease));
    EVENTUALLY(tend(f) && f->creations_left < 0);
    f->creations_left = 100;
    EVENTUALLY(tend(f) && stats(f).idle == 1);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_minimum_that_cannot_be_made_leaves_no_pool_and_no_resource, CALLBACKS)
{
    f->config.min_size = 3;
    f->creations_left = 2;
    CHECK_EQ(lp_pool_new(&f->config, &f->pool), LP_CREATE_FAILED);
    CHECK(f->pool == NULL);
    CHECK_EQ(f->created, 2);
    CHECK_EQ(f->destroyed, 2);
    CHECK_EQ(f->finalized, 1);
}

static struct worker closer;

static lp_status job_close_all(struct worker *worker)
{
    (void)worker;
    lp_close_all();
    return LP_OK;
}

static int make_one_and_then_fail(void *fixture, void **resource)
{
    if (((struct fixture *)fixture)->created == 0) {
        return make_resource(fixture, resource);
    }
    CHECK_OK(worker_run(&closer, job_close_all));
    return -1;
}

TEST(a_minimum_that_fails_does_not_wait_for_a_thread_that_closed_all, (CALLBACKS & PORTABLE))
{
    worker_start(&closer, f);
    f->config.min_size = 2;
    f->config.create = make_one_and_then_fail;
    CHECK_EQ(lp_pool_new(&f->config, &f->pool), LP_CREATE_FAILED);
    CHECK_EQ(f->finalized, 1);
    worker_exit(&closer);
}
