#include "native/libpq.h"

#include <dlfcn.h>
#include <pthread.h>

/* Found at run time, so that the extension loads without libpq. */
static struct {
    int (*PQtransactionStatus)(const void *);
    int (*PQsocket)(const void *);
    int (*PQsslInUse)(const void *);
    int (*PQgssEncInUse)(const void *);
} pq;
static bool is_loaded;

#define FIND(name) (pq.name = dlsym(RTLD_DEFAULT, #name))

static void load(void)
{
    is_loaded =
        FIND(PQtransactionStatus) && FIND(PQsocket) && FIND(PQsslInUse) && FIND(PQgssEncInUse);
}

static void *native_of(zval *pdo)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return is_loaded ? lanepool_first_word_of_driver(pdo) : NULL;
}

static lanepool_pdo_state state(const pdo_dbh_t *handle, void *native)
{
    /* libpq's: idle, active, in a transaction, in a failed one, and no connection. */
    static const lanepool_pdo_state states[] = {LANEPOOL_PDO_IDLE, LANEPOOL_PDO_BUSY,
                                                LANEPOOL_PDO_IN_TRANSACTION,
                                                LANEPOOL_PDO_IN_TRANSACTION, LANEPOOL_PDO_BROKEN};

    return states[MIN((unsigned int)pq.PQtransactionStatus(native), 4)];
}

static lanepool_reply last_reply(void *native)
{
    return (lanepool_reply){.dialect = LP_DIALECT_POSTGRES};
}

static int descriptor(void *native, lp_hang_up *hang_up)
{
    if (!pq.PQsslInUse(native) && !pq.PQgssEncInUse(native)) {
        lanepool_set_goodbye(hang_up, ZEND_STRL("X\0\0\0\4"));
    }
    return pq.PQsocket(native);
}

const lanepool_database lanepool_postgres = {"pgsql", "pdo\\pgsql", native_of,
                                             state,   last_reply,   descriptor};
