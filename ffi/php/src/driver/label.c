#include "driver/label.h"

#include "driver/driver.h"

#include <ext/standard/html.h>

static bool is_plain(unsigned int character)
{
    return character >= ' ' && character != '"' && character != '\\' &&
           (character < 0x7f || character > 0x9f);
}

lanepool_label lanepool_label_of(const lanepool_driver *driver)
{
    lanepool_label label = {"\""};

    if (!driver->name) {
        snprintf(label.text, sizeof label.text, "#%" PRIu64, lp_pool_id(driver->engine));
        return label;
    }

    const unsigned char *name = (const unsigned char *)ZSTR_VAL(driver->name);
    /* Room is left for one more character and the end. */
    const size_t enough = sizeof label.text - 32;
    size_t length = 1;
    size_t read = 0;

    while (read < ZSTR_LEN(driver->name) && length < enough) {
        size_t start = read;
        zend_result decoded = SUCCESS;
        unsigned int character = php_next_utf8_char(name, ZSTR_LEN(driver->name), &read, &decoded);

        for (size_t at = start; at < read; at++) {
            if (decoded == SUCCESS && is_plain(character)) {
                label.text[length++] = (char)name[at];
            } else {
                length += snprintf(label.text + length, sizeof "\\xff", "\\x%02x", name[at]);
            }
        }
    }
    snprintf(label.text + length, sizeof label.text - length, "%s\"",
             read < ZSTR_LEN(driver->name) ? "..." : "");
    return label;
}
