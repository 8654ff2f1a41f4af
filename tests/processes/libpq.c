/*
 * Preloaded into a PHP worker. With LIBPQ_IS_UNKNOWN set it stands for a libpq that keeps the
 * backend's pid in some other form. It also gives a script a way to PQcancel().
 */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FIND(variable, name) (*(void **)&(variable) = dlsym(RTLD_NEXT, name))

static void *last_asked;

int PQbackendPID(void *connection)
{
    int (*real)(void *);

    FIND(real, "PQbackendPID");
    last_asked = connection;
    return getenv("LIBPQ_IS_UNKNOWN") ? ~real(connection) & 0x7fffffff : real(connection);
}

/* PHP's proc_nice() cancels with the key of the connection whose pid was last asked for. */
int nice(int inc)
{
    void *(*key_of)(void *);
    int (*cancel)(void *, char *, int);
    void (*free_key)(void *);
    char error[256];

    FIND(key_of, "PQgetCancel");
    FIND(cancel, "PQcancel");
    FIND(free_key, "PQfreeCancel");
    void *key = key_of(last_asked);
    int is_sent = cancel(key, error, sizeof error);
    free_key(key);
    errno = is_sent ? 0 : EPERM;
    return inc;
}
