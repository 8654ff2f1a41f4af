#include "workers.h"

#include "fail.h"

#include <php.h>
#include <main/SAPI.h>
#include <main/php_main.h>

#define MAX_WORKERS 128

static const char *script_path;
static worker workers[MAX_WORKERS] = {{.role = "main", .request = 1}};
static long started = 1;
static long joined = 1;
static _Thread_local worker *current = workers;

const worker *current_worker(void)
{
    return current;
}

static void run_script(void)
{
    zend_file_handle file;

    zend_stream_init_filename(&file, script_path);
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
}

static void *serve(void *argument)
{
    current = argument;
    ts_resource(0);
    SG(options) |= SAPI_OPTION_NO_CHDIR;

    while (current->request < current->requests) {
        current->request++;
        if (php_request_startup() != SUCCESS) {
            fail("the request did not start");
        }
        run_script();
        php_request_shutdown(NULL);
    }
    ts_free_thread();
    return NULL;
}

long worker_start(const char *role, long requests)
{
    if (started == MAX_WORKERS) {
        fail("too many workers");
    }
    worker *next = &workers[started];

    *next = (worker){.id = started++, .requests = requests};
    snprintf(next->role, sizeof next->role, "%s", role);
    if (pthread_create(&next->thread, NULL, serve, next) != 0) {
        fail("no thread for %s", role);
    }
    return next->id;
}

void workers_join(void)
{
    while (joined < started) {
        pthread_join(workers[joined++].thread, NULL);
    }
}

void workers_run(const char *script)
{
    script_path = script;
    run_script();
    workers_join();
}
