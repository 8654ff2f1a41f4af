/*
 * A pool behind one interface for both forms. Its resources check, in every test, that the cap
 * holds, that a pinned one stays on the thread that made it, and that none crosses a fork.
 */
#ifndef FIXTURE_H
#define FIXTURE_H

#include <lanepool.h>

#include <stdatomic.h>
#include <sys/types.h>

struct resource {
    int serial; /* from 1, in order of creation */
    int thread;
    pid_t process;
    atomic_bool busy;
    atomic_bool broken; /* validate, reset and check reject it */
};

struct fixture {
    bool steps;
    lp_config config; /* a test may change it before open_pool */
    lp_pool *pool;
    bool inherited; /* from a fork parent */

    atomic_bool create_fails;
    void (*_Atomic on_create)(struct fixture *f);
    void (*_Atomic on_destroy)(struct fixture *f);

    atomic_int created;
    atomic_int destroyed;
    atomic_int live;
    atomic_int finalized;
    atomic_int creations_left; /* once these are used up, creating fails */
    atomic_int server_room;    /* with this many alive the server is full; 0: never */

    /* For hooks.h. */
    atomic_int validations;
    atomic_int resets;
    atomic_int checks;
    atomic_int outcomes[LP_OUTCOME_CREATE_FAILED + 1];
    atomic_int recovery_questions;
    atomic_bool may_recover;
    atomic_int leaks;
    const char *leak_file;
    uint32_t leak_line;
    uint64_t leak_held_ms;
    int descriptor; /* of every resource, or -1 */
};

void fixture_init(struct fixture *f, bool steps, bool portable);
void open_pool(struct fixture *f, uint32_t max_size);
/* Opens a second pool of the same kind. */
void open_alike(struct fixture *other, const struct fixture *f, uint32_t max_size);
/* Checks that the pool is at rest and that no permit is lost, frees it, and checks that each
 * resource was destroyed. The harness calls it for the test's own fixture. */
void fixture_finish(struct fixture *f);

int make_resource(void *fixture, void **resource);
void destroy_resource(void *fixture, void *resource);
int serial_of(const lp_lease *lease);
/* Checks that the calling thread may use the resource. */
struct resource *touch(const struct fixture *f, void *resource);
void spoil(const lp_lease *lease);

/* Carries out steps, from `status` on, and returns the result. */
lp_status drive(lp_op *op, lp_status status);
void run_chores(lp_pool *pool);
/* Carries out one step, and returns the next. */
lp_status do_step(lp_op *op, lp_status step);
/* Carries out steps until `wanted`, which must come. */
void drive_to(lp_op *op, lp_status status, lp_status wanted);
/* The "next call" in which a thread does what others left for it. */
void call_into_another_pool(const struct fixture *f);
/* Does the calling thread's chores, in whichever way the pool needs. Always true. */
bool tend(struct fixture *f);

/* Each runs to its result, chores included. */
lp_status acquire(struct fixture *f, uint64_t timeout_ms, lp_lease *lease);
lp_status release(struct fixture *f, const lp_lease *lease);
lp_status discard(struct fixture *f, const lp_lease *lease);
void close_pool(struct fixture *f);
uint32_t evict(struct fixture *f);
void invalidate(struct fixture *f);
void resize(struct fixture *f, uint32_t max_size);
lp_status drain(struct fixture *f, uint64_t timeout_ms);

/* Acquires without waiting, which must succeed. */
lp_lease take(struct fixture *f);
/* Leases `count` slots at once, and releases them in the same order. */
void warm(struct fixture *f, uint32_t count);
lp_stats stats(const struct fixture *f);

#endif
