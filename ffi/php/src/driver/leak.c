#include "driver/leak.h"

#include "support/holders.h"

#include <main/php_syslog.h>

void lanepool_leak_report(const lanepool_driver *driver, const lanepool_slot *slot,
                          uint64_t held_ms)
{
    const lanepool_bytes text = lanepool_describe_leak(driver->engine, &slot->lease, held_ms);
    char *entry = estrndup(text.start, text.length);

    lanepool_bytes_free(text);
    php_log_err_with_severity(entry, LOG_WARNING);
    efree(entry);
}

/* NULL if only PHP can write to the log. */
static const char *log_path(void)
{
    const char *path = PG(error_log) ? PG(error_log) : "";

#ifdef ZTS
    /* Each thread has a working folder of its own. */
    if (*path && *path != '/') {
        return NULL;
    }
#endif
    return strcmp(path, "syslog") == 0 ? NULL : path;
}

void lanepool_leaks_log_in_background(const lanepool_driver *driver)
{
    if (driver->config.leak_threshold_ms) {
        const zend_long mode = PG(error_log_mode);

        lanepool_log_leaks_to(driver->engine, log_path(),
                              mode > 0 && mode <= 0777 ? (uint32_t)mode : 0644);
    }
}
