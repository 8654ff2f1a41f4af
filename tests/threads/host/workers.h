/* The host's threads. Each runs the one script, once a request, and is told its role in it. */
#ifndef WORKERS_H
#define WORKERS_H

#include <pthread.h>

typedef struct worker {
    long id; /* never reused; the main thread's is 0 */
    char role[32];
    long request; /* the current one, from 1 */
    long requests;
    pthread_t thread;
} worker;

const worker *current_worker(void);

/* Runs `script` in the main thread's open request, and then joins every worker. */
void workers_run(const char *script);

/* These two are for the main thread. */
long worker_start(const char *role, long requests);
void workers_join(void);

#endif
