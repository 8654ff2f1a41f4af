#include "support/warnings.h"

#include "support/globals.h"

#include <main/php_syslog.h>
#include <stdlib.h>
#include <string.h>

/* More than the engine has kinds of warning. */
#define MAX_KEPT 16

atomic_bool lanepool_has_warnings;
static char *_Atomic kept[MAX_KEPT];

static void keep(const char *line)
{
    char *copy = strdup(line);

    for (size_t i = 0; i < MAX_KEPT; i++) {
        char *none = NULL;

        if (atomic_compare_exchange_strong(&kept[i], &none, copy)) {
            lanepool_has_warnings = true;
            return;
        }
    }
    free(copy);
}

void lanepool_warnings_register(void)
{
    lp_on_warning(keep);
}

void lanepool_warnings_log_slow(void)
{
    lanepool_has_warnings = false;
    for (size_t i = 0; i < MAX_KEPT; i++) {
        char *line = atomic_exchange(&kept[i], NULL);

        if (line) {
            php_log_err_with_severity(line, LOG_WARNING);
            free(line);
        }
    }
}
