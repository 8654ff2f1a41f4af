/*
 * A pool behind one interface for both forms. Its resources check, in every test, that the cap
 * holds and that a pinned one is leased and destroyed only on the thread that made it.
 */
#ifndef FIXTURE_H
#define FIXTURE_H

#include <lanepool.h>

#include <stdatomic.h>

struct resource {
    int serial; /* from 1, in order of creation */
    int thread;
    atomic_bool busy;
};

struct fixture {
    bool steps;
    lp_config config; /* a test may change it before open_pool */
    lp_pool *pool;

    atomic_bool create_fails;
    void (*_Atomic on_create)(struct fixture *f);
    void (*_Atomic on_destroy)(struct fixture *f);

    atomic_int created;
    atomic_int destroyed;
    atomic_int live;
    atomic_int finalized;
};

void fixture_init(struct fixture *f, bool steps, bool portable);
void open_pool(struct fixture *f, uint32_t max_size);
/* Opens a second pool of the same kind. */
void open_sibling(struct fixture *sibling, const struct fixture *f, uint32_t max_size);
/* Checks that the pool is at rest and that no permit is lost, frees it, and checks that each
 * resource was destroyed. The harness calls it for the test's own fixture. */
void fixture_finish(struct fixture *f);

int make_resource(void *fixture, void **resource);
void destroy_resource(void *fixture, void *resource);
int serial_of(const lp_lease *lease);

/* Carries out steps, from `status` on, and returns the result. */
lp_status drive(lp_op *op, lp_status status);
void run_chores(lp_pool *pool);

/* Each runs to its result, chores included. */
lp_status acquire(struct fixture *f, uint64_t timeout_ms, lp_lease *lease);
lp_status release(struct fixture *f, const lp_lease *lease);
lp_status discard(struct fixture *f, const lp_lease *lease);
void close_pool(struct fixture *f);
uint32_t evict(struct fixture *f);

/* Acquires without waiting, which must succeed. */
lp_lease take(struct fixture *f);
/* Leases `count` slots at once, and releases them in the same order. */
void warm(struct fixture *f, uint32_t count);
lp_stats stats(const struct fixture *f);

#endif
