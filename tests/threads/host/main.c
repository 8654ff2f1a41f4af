/*
 * A threaded PHP server in small, on the embed SAPI.
 *
 * Usage: host PHP_INI SCRIPT
 */
#include "fail.h"
#include "module.h"
#include "workers.h"

#include <sapi/embed/php_embed.h>

#ifndef ZTS
#error "The host needs a thread-safe PHP."
#endif

static int start_php(sapi_module_struct *sapi)
{
    return php_module_startup(sapi, &host_module_entry);
}

/* Any warning, error or uncaught exception fails the test at once. */
static void log_message(const char *message, int level)
{
    fail("%s", message);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fail("usage: host PHP_INI SCRIPT");
    }
    php_embed_module.startup = start_php;
    php_embed_module.log_message = log_message;
    php_embed_module.php_ini_path_override = argv[1];
    php_embed_module.php_ini_ignore = true;
    if (php_embed_init(1, argv) != SUCCESS) {
        fail("PHP did not start");
    }
    workers_run(argv[2]);
    php_embed_shutdown();
    return 0;
}
