/*
 * A template's pool, and keeping it between requests.
 *
 * A kept driver stays in the worker's list without an owner, and its slots without their objects.
 * They hold their permits and can be revoked meanwhile. The next template with the same key adopts
 * it.
 */
#include "pooled.h"

#include "../async_pool.h"
#include <main/SAPI.h>

/* All that must be equal. The size is not: a deploy that changes it keeps the connections. */
static lanepool_digest key_of(const lanepool_template *template, const lp_config *config,
                              zend_string *name)
{
    const char *folder = LANEPOOL_G(folder) ? LANEPOOL_G(folder) : "";
    zval values[13];

    ZVAL_STR(&values[0], name);
    ZVAL_STR(&values[1], template->dsn);
    ZVAL_COPY_VALUE(&values[2], &template->username);
    ZVAL_COPY_VALUE(&values[3], &template->password);
    ZVAL_ARR(&values[4], template->connect_options);
    ZVAL_ARR(&values[5], template->init_sql);
    ZVAL_LONG(&values[6], config->scope);
    ZVAL_LONG(&values[7], config->min_size);
    ZVAL_LONG(&values[8], (zend_long)config->health_interval_ms);
    ZVAL_LONG(&values[9], (zend_long)config->idle_timeout_ms);
    ZVAL_LONG(&values[10], (zend_long)config->max_lifetime_ms);
    ZVAL_STRING(&values[11], folder);
    ZVAL_BOOL(&values[12], template->shares);

    lanepool_digest key = lanepool_digest_of(values, sizeof values / sizeof *values);
    zval_ptr_dtor(&values[11]);
    return key;
}

/* A script on the command line has no next request, but its shells must outlive their objects. A
 * SQLite connection cannot be revoked, so a worker that kept one asleep would keep the others
 * waiting. */
static bool may_keep(const lanepool_template *template, const zend_string *name)
{
    return template->shares ||
           (name && template->dialect != LP_DIALECT_SQLITE &&
            strcmp(sapi_module.name, "cli") != 0 && strcmp(sapi_module.name, "phpdbg") != 0);
}

static lanepool_driver *find_kept(const lanepool_digest *key)
{
    for (lanepool_driver *driver = LANEPOOL_G(drivers); driver; driver = driver->next) {
        if (driver->is_kept && !driver->owner && !lp_pool_is_closed(driver->engine) &&
            memcmp(&lanepool_pdo_pool_of(driver)->key, key, sizeof *key) == 0) {
            return driver;
        }
    }
    return NULL;
}

static lanepool_driver *adopt_or_make(lanepool_template *template, const lp_config *config,
                                      zend_string *name)
{
    bool keeps = may_keep(template, name);
    lanepool_digest key = keeps ? key_of(template, config, name) : (lanepool_digest){0};
    lanepool_driver *driver = keeps ? find_kept(&key) : NULL;

    if (driver) {
        driver->owner = template->pool;
        driver->name = zend_string_copy(name);
        /* Each connection is then tested before its next use. */
        if (driver->missed_check) {
            driver->missed_check = false;
            lanepool_pdo_pool_of(driver)->breaks++;
        }
        if (driver->config.max_size != config->max_size) {
            driver->config.max_size = config->max_size;
            lp_pool_resize(driver->engine, config->max_size);
        }
        return driver;
    }
    lp_status status =
        lanepool_driver_new(config, name, template->pool, &lanepool_pdo_manners, &driver);
    if (status != LP_OK) {
        lanepool_pdo_throw("HY000", "The pool could not be made: %s", lanepool_explain(status));
        return NULL;
    }
    driver->is_kept = keeps;
    driver->extra = pecalloc(1, sizeof(lanepool_pdo_pool), true);
    lanepool_pdo_pool_of(driver)->key = key;
    return driver;
}

bool lanepool_template_open_pool(lanepool_template *template, lp_config *config, zend_string *name)
{
    zval pool;

    object_init_ex(&pool, lanepool_async_pool_ce);
    template->pool = Z_OBJ(pool);
    template->driver = adopt_or_make(template, config, name);
    if (!template->driver) {
        return false;
    }
    lanepool_callback *hooks = template->driver->hooks;
    hooks[LANEPOOL_FACTORY] =
        (lanepool_callback){.native = lanepool_connection_open, .user_data = template};
    hooks[LANEPOOL_CHECK] = (lanepool_callback){.native = lanepool_connection_check};
    lanepool_owner_adopt(template->pool, template->driver);
    /* Destructors and session handlers use it to the very end. */
    GC_ADD_FLAGS(template->pool, IS_OBJ_DESTRUCTOR_CALLED);
    if (config->min_size > 0) {
        lanepool_run_chores_of(template->driver);
    }
    return !EG(exception);
}

void lanepool_template_close_pool(lanepool_template *template)
{
    lanepool_driver *driver = template->driver;

    if (driver && EG(active)) {
        lanepool_run_deferred(driver);
        /* The script may still have the pool object. */
        if (driver->is_kept) {
            lanepool_owner_from(template->pool)->driver = NULL;
            lanepool_driver_free(driver);
        } else {
            lanepool_driver_close(driver);
        }
    }
    if (template->pool) {
        OBJ_RELEASE(template->pool);
    }
}

/* PDO has rolled back by now, as it freed the object. */
static void return_lease(lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_connection *connection = slot->extra;

    if (connection->loan == LANEPOOL_RESERVED &&
        lp_lease_reclaim(driver->engine, &slot->lease) != LP_OK) {
        connection->loan = LANEPOOL_NOT_LENT;
    } else if (CG(unclean_shutdown)) {
        lanepool_connection_discard(driver, slot);
    } else {
        lanepool_check_in(driver, slot);
    }
}

static lanepool_slot *first_leased(const lanepool_driver *driver)
{
    lanepool_slot *slot = driver->slots;

    while (slot &&
           (slot->inherited || ((lanepool_connection *)slot->extra)->loan == LANEPOOL_NOT_LENT)) {
        slot = slot->next;
    }
    return slot;
}

bool lanepool_pdo_end_request(lanepool_driver *driver)
{
    lanepool_pdo_pool *pool = lanepool_pdo_pool_of(driver);
    lanepool_slot *slot;

    if (pool->unborn) {
        lanepool_connection_close(pool->unborn);
        pool->unborn = NULL;
    }
    if (!driver->is_kept) {
        return false;
    }
    while ((slot = first_leased(driver))) {
        return_lease(driver, slot);
    }
    lanepool_run_chores_of(driver);

    lanepool_shells_trim(driver, UINT32_MAX, lanepool_connection_close);

    /* After a fatal error an operation may have been left half done. */
    bool stays = (driver->slots || pool->shells) && !driver->forks && !CG(unclean_shutdown) &&
                 !lp_pool_is_closed(driver->engine);
    for (slot = driver->slots; slot; slot = slot->next) {
        stays = stays && ((lanepool_connection *)slot->extra)->descriptor >= 0;
    }
    while (!stays && driver->slots) {
        lanepool_slot_free(driver, driver->slots);
    }
    if (!stays) {
        lanepool_shells_trim(driver, 0, lanepool_connection_close);
    }
    return stays;
}
