/*
 * Eight threads write through three SQLite connections. Some leave a transaction open, which
 * `reset` rolls back before anyone else gets that connection.
 *
 *     cc -pthread sqlite.c $(pkg-config --cflags --libs lanepool sqlite3) && ./a.out new.db
 */
#include <lanepool.h>

#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CONNECTIONS = 3,
    THREADS = 8,
    JOBS = 20,
    TIMEOUT_MS = 60000
};

static void require(bool good, const char *otherwise)
{
    if (!good) {
        fprintf(stderr, "%s\n", otherwise);
        _Exit(EXIT_FAILURE);
    }
}

static void require_ok(lp_status status)
{
    require(status == LP_OK, lp_status_message(status));
}

static bool run(sqlite3 *db, const char *sql)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static int open_connection(void *path, void **resource)
{
    /* A lease is exclusive, so the connection needs no mutex of its own. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    sqlite3 *db;
    if (sqlite3_open_v2(path, &db, flags, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(db, TIMEOUT_MS) != SQLITE_OK || !run(db, "PRAGMA synchronous = OFF")) {
        sqlite3_close(db);
        return 1;
    }
    *resource = db;
    return 0;
}

static void close_connection(void *path, void *db)
{
    (void)path;
    sqlite3_close(db);
}

static bool roll_back(void *path, void *db)
{
    (void)path;
    return sqlite3_get_autocommit(db) || run(db, "ROLLBACK");
}

static void execute(lp_pool *pool, const char *sql)
{
    lp_lease lease;
    require_ok(lp_acquire_timeout(pool, TIMEOUT_MS, &lease));
    bool done = run(lease.resource, sql);
    require(done, sqlite3_errmsg(lease.resource));
    require_ok(lp_release(pool, &lease));
}

static void *work(void *pool)
{
    for (int job = 0; job < JOBS; job++) {
        execute(pool, job % 2 ? "BEGIN IMMEDIATE; INSERT INTO jobs VALUES ('kept'); COMMIT"
                              : "BEGIN IMMEDIATE; INSERT INTO jobs VALUES ('abandoned')");
    }
    return NULL;
}

static int count_rows(lp_pool *pool)
{
    lp_lease lease;
    sqlite3_stmt *query;
    require_ok(lp_acquire(pool, &lease));
    sqlite3_prepare_v2(lease.resource, "SELECT count(*) FROM jobs", -1, &query, NULL);
    require(sqlite3_step(query) == SQLITE_ROW, "cannot count the rows");
    int rows = sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    require_ok(lp_release(pool, &lease));
    return rows;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: sqlite NEW_DATABASE_FILE");
    lp_config config = LP_CONFIG_INIT;
    config.min_size = 1;
    config.max_size = CONNECTIONS;
    config.portable = true;
    config.user_data = argv[1];
    config.create = open_connection;
    config.destroy = close_connection;
    config.reset = roll_back;

    lp_pool *pool;
    require_ok(lp_pool_new(&config, &pool));
    execute(pool, "CREATE TABLE jobs (state TEXT)");

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        require(pthread_create(&threads[i], NULL, work, pool) == 0, "cannot start a thread");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }

    int rows = count_rows(pool);
    lp_stats stats = LP_STATS_INIT;
    require_ok(lp_pool_stats(pool, &stats));
    require(rows == THREADS * JOBS / 2, "the wrong rows were committed");
    require(stats.created <= CONNECTIONS, "too many connections were opened");
    printf("%d rows committed\n", rows);

    require_ok(lp_pool_drain(pool, TIMEOUT_MS));
    require_ok(lp_pool_free(pool));
    return EXIT_SUCCESS;
}
