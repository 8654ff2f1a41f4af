#include "native/sqlite.h"

#include <dlfcn.h>
#include <pthread.h>

#define SQLITE_FCNTL_HAS_MOVED 20

/* Found at run time, so that the extension loads without SQLite. */
static struct {
    int (*sqlite3_get_autocommit)(void *);
    int (*sqlite3_total_changes)(void *);
    int64_t (*sqlite3_last_insert_rowid)(void *);
    int (*sqlite3_file_control)(void *, const char *, int, void *);
    void (*sqlite3_progress_handler)(void *, int, int (*)(void *), void *);
} lib;
static bool is_loaded;

#define FIND(name) (lib.name = dlsym(RTLD_DEFAULT, #name))

static void load(void)
{
    is_loaded = FIND(sqlite3_get_autocommit) && FIND(sqlite3_total_changes) &&
                FIND(sqlite3_last_insert_rowid) && FIND(sqlite3_file_control) &&
                FIND(sqlite3_progress_handler);
}

static void *native_of(zval *pdo)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return is_loaded ? lanepool_first_word_of_driver(pdo) : NULL;
}

static lanepool_pdo_state state(const pdo_dbh_t *handle, void *native)
{
    const bool in_transaction = handle->in_txn || !lib.sqlite3_get_autocommit(native);

    return in_transaction ? LANEPOOL_PDO_IN_TRANSACTION : LANEPOOL_PDO_IDLE;
}

static lanepool_reply last_reply(void *native)
{
    return (lanepool_reply){.dialect = LP_DIALECT_SQLITE,
                            .last_id = (uint64_t)lib.sqlite3_last_insert_rowid(native),
                            .sqlite_changes = lib.sqlite3_total_changes(native)};
}

const lanepool_database lanepool_sqlite = {"sqlite", "pdo\\sqlite", native_of,
                                           state,    last_reply,    NULL};

bool lanepool_sqlite_file_has_moved(void *native)
{
    int has_moved = 0;

    lib.sqlite3_file_control(native, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved;
}

static int count_down(void *thousands)
{
    return --*(int *)thousands < 0;
}

void lanepool_sqlite_limit_work(void *native, int *thousands)
{
    lib.sqlite3_progress_handler(native, 1000, thousands ? count_down : NULL, thousands);
}
