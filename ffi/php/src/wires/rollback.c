#include "wires/rollback.h"

#include "wires/waits.h"

#include <pthread.h>
#include <stdatomic.h>

/* A driver's methods, with another `rollback`. */
typedef struct limited_methods {
    struct pdo_dbh_methods methods;
    const struct pdo_dbh_methods *_Atomic real; /* stored last */
} limited_methods;

/* The process's, since a handle may outlive the module's globals. There is room for the two
 * drivers, and for Swoole's copy of one. */
static limited_methods drivers[3];
static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;

typedef struct rollback {
    pdo_dbh_t *handle;
    bool is_done;
} rollback;

static void roll_back(void *data)
{
    rollback *self = data;

    self->is_done = ((const limited_methods *)self->handle->methods)->real->rollback(self->handle);
}

static bool is_asked_for(void)
{
    const zend_function *function =
        EG(current_execute_data) ? EG(current_execute_data)->func : NULL;

    return function && function->type == ZEND_INTERNAL_FUNCTION && function->common.function_name &&
           zend_string_equals_literal(function->common.function_name, "rollBack");
}

static bool rollback_hook(pdo_dbh_t *handle)
{
    rollback self = {handle, false};

    if (is_asked_for()) {
        roll_back(&self);
    } else {
        lanepool_with_reply_deadline(roll_back, &self);
    }
    return self.is_done;
}

void lanepool_limit_last_rollback(pdo_dbh_t *handle)
{
    const struct pdo_dbh_methods *real = handle->methods;

    if (!real->rollback || real->rollback == rollback_hook) {
        return;
    }
    for (limited_methods *it = drivers; it < drivers + sizeof drivers / sizeof *drivers; it++) {
        if (UNEXPECTED(!it->real)) {
            pthread_mutex_lock(&filling);
            if (!it->real) {
                it->methods = *real;
                it->methods.rollback = rollback_hook;
                it->real = real;
            }
            pthread_mutex_unlock(&filling);
        }
        if (it->real == real) {
            handle->methods = &it->methods;
            return;
        }
    }
}
