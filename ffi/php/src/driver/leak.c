#include "driver/leak.h"

#include "driver/driver.h"
#include "driver/label.h"

#include <main/php_syslog.h>

void lanepool_site_record(lanepool_site *site)
{
    zend_string *file = zend_get_executed_filename_ex();

    lanepool_site_free(site);
    if (file) {
        *site = (lanepool_site){zend_string_copy(file), zend_get_executed_lineno()};
    }
}

void lanepool_site_free(lanepool_site *site)
{
    if (site->file) {
        zend_string_release(site->file);
    }
    *site = (lanepool_site){0};
}

void lanepool_leak_report(const struct lanepool_driver *driver, const lanepool_site *site,
                          uint64_t held_ms)
{
    zend_string *entry = zend_strpprintf(
        0, "Lanepool: a lease of pool %s has been held for %" PRIu64 " ms, taken in %s:%u",
        lanepool_label_of(driver).text, held_ms,
        site->file ? ZSTR_VAL(site->file) : "[no active file]", site->line);

    php_log_err_with_severity(ZSTR_VAL(entry), LOG_WARNING);
    zend_string_release(entry);
}
