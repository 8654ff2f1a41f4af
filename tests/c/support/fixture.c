#include "harness.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Unlike a pthread_t, it is never reused. */
static int this_thread(void)
{
    static atomic_int threads;
    static _Thread_local int number;
    if (number == 0) {
        number = ++threads;
    }
    return number;
}

int make_resource(void *fixture, void **resource)
{
    struct fixture *f = fixture;
    CHECK_EQ(f->finalized, 0);
    if (f->create_fails || f->creations_left-- <= 0) {
        return -1;
    }
    if (f->server_room && f->live >= f->server_room) {
        return LP_SERVER_FULL;
    }
    CHECK(++f->live <= (int)f->config.max_size);
    void (*hook)(struct fixture *) = f->on_create;
    if (hook) {
        hook(f);
    }
    struct resource *made = calloc(1, sizeof *made);
    CHECK(made);
    made->serial = ++f->created;
    made->thread = this_thread();
    made->process = getpid();
    *resource = made;
    return 0;
}

void destroy_resource(void *fixture, void *resource)
{
    struct fixture *f = fixture;
    struct resource *doomed = touch(f, resource);
    CHECK_EQ(f->finalized, 0);
    CHECK(!doomed->busy);
    void (*hook)(struct fixture *) = f->on_destroy;
    if (hook) {
        hook(f);
    }
    free(doomed);
    CHECK(--f->live >= 0);
    f->destroyed++;
}

static void finalize(void *fixture)
{
    struct fixture *f = fixture;
    CHECK_EQ(++f->finalized, 1);
}

int serial_of(const lp_lease *lease)
{
    return ((const struct resource *)lease->resource)->serial;
}

struct resource *touch(const struct fixture *f, void *resource)
{
    struct resource *used = resource;
    CHECK(f->config.portable || used->thread == this_thread());
    CHECK_EQ(used->process, getpid());
    return used;
}

void spoil(const lp_lease *lease)
{
    ((struct resource *)lease->resource)->broken = true;
}

void fixture_init(struct fixture *f, bool steps, bool portable)
{
    *f = (struct fixture){.steps = steps, .config = LP_CONFIG_INIT};
    f->creations_left = INT_MAX;
    f->descriptor = -1;
    f->config.portable = portable;
    f->config.user_data = f;
    if (!steps) {
        f->config.create = make_resource;
        f->config.destroy = destroy_resource;
        f->config.finalize = finalize;
    }
}

void open_pool(struct fixture *f, uint32_t max_size)
{
    f->config.max_size = max_size;
    CHECK_OK(lp_pool_new(&f->config, &f->pool));
}

void open_alike(struct fixture *other, const struct fixture *f, uint32_t max_size)
{
    fixture_init(other, f->steps, f->config.portable);
    open_pool(other, max_size);
}

void fixture_finish(struct fixture *f)
{
    if (f->pool) {
        /* The maintenance thread may be in the middle of an eviction. */
        EVENTUALLY(stats(f).in_use == 0);
        CHECK_EQ(stats(f).waiting, 0);

        lp_lease lease;
        lp_status status = acquire(f, LONG_MS, &lease);
        if (status != LP_CLOSED) {
            CHECK_OK(status);
            warm(f, f->config.max_size - 1);
            CHECK_OK(release(f, &lease));
        }
        close_pool(f);
        EVENTUALLY(stats(f).in_use == 0);
        CHECK_OK(lp_pool_free(f->pool));
        f->pool = NULL;
        EVENTUALLY(f->steps || f->inherited || f->finalized);
    }
    CHECK_EQ(f->destroyed, f->created);
}

lp_status do_step(lp_op *op, lp_status step)
{
    if (step == LP_DO_WAIT) {
        return lp_op_park(op, LP_FOREVER);
    }
    if (step == LP_DO_CHORES) {
        run_chores(NULL);
        return lp_op_resume(op, true);
    }
    struct fixture *f = lp_pool_user_data(op->pool);
    CHECK(f);
    switch (step) {
    case LP_DO_CREATE:
        CHECK_EQ(op->descriptor, -1);
        op->descriptor = f->descriptor;
        op->hang_up = f->config.hang_up;
        const int failure = make_resource(f, &op->lease.resource);
        return failure == LP_SERVER_FULL ? lp_op_server_full(op) : lp_op_resume(op, !failure);
    case LP_DO_DESTROY:
        destroy_resource(f, op->lease.resource);
        return lp_op_resume(op, true);
    default:
        return lp_op_resume(op, run_hook(f, op, step));
    }
}

lp_status drive(lp_op *op, lp_status status)
{
    while (status >= LP_DO_CREATE) {
        status = do_step(op, status);
    }
    return status;
}

void drive_to(lp_op *op, lp_status status, lp_status wanted)
{
    while (status >= LP_DO_CREATE && status != wanted) {
        status = do_step(op, status);
    }
    CHECK_EQ(status, wanted);
}

void call_into_another_pool(const struct fixture *f)
{
    struct fixture other;
    fixture_init(&other, f->steps, true);
    other.config.idle_timeout_ms = 0;
    open_pool(&other, 1);
    fixture_finish(&other);
}

bool tend(struct fixture *f)
{
    if (f->steps) {
        run_chores(NULL);
    } else if (!f->config.portable) {
        call_into_another_pool(f);
    }
    return true;
}

void run_chores(lp_pool *pool)
{
    lp_op op;
    lp_status status;
    while ((status = lp_op_chore(pool, &op)) != LP_OK) {
        lp_status result = drive(&op, status);
        CHECK(result == LP_OK || (status == LP_DO_CREATE && result == LP_CREATE_FAILED));
    }
}

lp_status acquire(struct fixture *f, uint64_t timeout_ms, lp_lease *lease)
{
    lp_status status;
    if (f->steps) {
        lp_op op;
        status = drive(&op, lp_op_acquire(f->pool, timeout_ms, 0, &op));
        if (status == LP_OK) {
            *lease = op.lease;
        }
    } else if (timeout_ms == LP_NO_WAIT) {
        status = lp_try_acquire(f->pool, lease);
    } else if (timeout_ms == LP_FOREVER) {
        status = lp_acquire(f->pool, lease);
    } else {
        status = lp_acquire_timeout(f->pool, timeout_ms, lease);
    }
    if (status == LP_OK) {
        CHECK_EQ(lease->size, sizeof *lease);
        touch(f, lease->resource);
    }
    return status;
}

lp_status release(struct fixture *f, const lp_lease *lease)
{
    lp_op op;
    return f->steps ? drive(&op, lp_op_release(f->pool, lease, &op)) : lp_release(f->pool, lease);
}

lp_status discard(struct fixture *f, const lp_lease *lease)
{
    lp_op op;
    return f->steps ? drive(&op, lp_op_discard(f->pool, lease, &op)) : lp_discard(f->pool, lease);
}

void close_pool(struct fixture *f)
{
    CHECK_OK(lp_pool_close(f->pool));
    if (f->steps) {
        run_chores(f->pool);
    }
}

uint32_t evict(struct fixture *f)
{
    uint32_t count = UINT32_MAX;
    CHECK_OK(lp_pool_evict(f->pool, &count));
    if (f->steps) {
        run_chores(f->pool);
    }
    return count;
}

void invalidate(struct fixture *f)
{
    CHECK_OK(lp_pool_invalidate(f->pool));
    if (f->steps) {
        run_chores(f->pool);
    }
}

void resize(struct fixture *f, uint32_t max_size)
{
    f->config.max_size = max_size;
    CHECK_OK(lp_pool_resize(f->pool, max_size));
    if (f->steps) {
        run_chores(f->pool);
    }
}

lp_status drain(struct fixture *f, uint64_t timeout_ms)
{
    lp_status status;
    while ((status = lp_pool_drain(f->pool, timeout_ms)) == LP_DO_CHORES) {
        CHECK(f->steps);
        run_chores(NULL);
    }
    return status;
}

lp_lease take(struct fixture *f)
{
    lp_lease lease;
    CHECK(acquire(f, LP_NO_WAIT, &lease) == LP_OK);
    return lease;
}

void warm(struct fixture *f, uint32_t count)
{
    lp_lease *leases = calloc(count + 1, sizeof *leases);
    CHECK(leases);
    for (uint32_t i = 0; i < count; i++) {
        CHECK_OK(acquire(f, LONG_MS, &leases[i]));
    }
    for (uint32_t i = 0; i < count; i++) {
        CHECK_OK(release(f, &leases[i]));
    }
    free(leases);
}

lp_stats stats(const struct fixture *f)
{
    lp_stats now = LP_STATS_INIT;
    CHECK_OK(lp_pool_stats(f->pool, &now));
    return now;
}
