#include "driver/fork.h"

#include "native/pdo_detach.h"

#include <pthread.h>

/* Not a module global: any thread may fork, also one that PHP does not know. */
static _Thread_local bool watching;
static _Thread_local bool watching_loop;

/* Keeps an object to the end of the process, past its destructor and its class's free handler. */
static void abandon(const zval *value)
{
    if (Z_TYPE_P(value) == IS_OBJECT && !(OBJ_FLAGS(Z_OBJ_P(value)) & IS_OBJ_FREE_CALLED)) {
        GC_ADDREF(Z_OBJ_P(value));
        GC_ADD_FLAGS(Z_OBJ_P(value), IS_OBJ_DESTRUCTOR_CALLED);
        /* PDO expects a persistent handle to be let go of before it is freed. */
        if (!lanepool_pdo_is_detached_persistent(value)) {
            GC_ADD_FLAGS(Z_OBJ_P(value), IS_OBJ_FREE_CALLED);
        }
#if ZEND_DEBUG
        /* A debug PHP would report it, and all that it refers to, as leaked. */
        PG(report_memleaks) = false;
#endif
    }
}

/* Returns whether the slot had a PDO. */
static bool disown(lanepool_slot *slot)
{
    bool was_pdo = lanepool_pdo_detach(&slot->value);
    bool wrapped_pdo = lanepool_pdo_detach(&slot->pdo);

    abandon(&slot->value);
    abandon(&slot->pdo);
    slot->inherited = true;
    return was_pdo || wrapped_pdo;
}

void lanepool_fork_disown(lanepool_slot *slot)
{
    if (disown(slot)) {
        lanepool_pdo_detach_statements();
    }
}

/* Runs inside fork(), that of proc_open() too: it takes no lock and runs no PHP code. */
static void enter_child(void)
{
    bool had_pdo = false;

    if (!watching && !watching_loop) {
        return;
    }
    lanepool_upcalls.loop_enter_child();
    for (lanepool_driver *driver = LANEPOOL_G(drivers); driver; driver = driver->next) {
        driver->forks++;
        for (lanepool_slot *slot = driver->slots; slot; slot = slot->next) {
            had_pdo |= disown(slot);
        }
    }
    if (had_pdo) {
        lanepool_pdo_detach_statements();
    }
}

bool lanepool_fork_register(void)
{
    /* A server may start the module again, and the library is never unloaded. */
    static bool registered;

    registered = registered || pthread_atfork(NULL, NULL, enter_child) == 0;
    return registered;
}

void lanepool_fork_watch(bool watch)
{
    watching = watch;
}

void lanepool_fork_watch_loop(bool watch)
{
    watching_loop = watch;
}
