#include "loop/shared_globals.h"

#include "loop/flows.h"

#include <main/php_output.h>

void lanepool_globals_set_aside(lanepool_saved_globals *saved)
{
    *saved = (lanepool_saved_globals){
        .comparator = BG(user_compare_fci),
        .comparator_cache = BG(user_compare_fci_cache),
        .serialize_lock = BG(serialize_lock),
        .serialize = BG(serialize),
        .unserialize = BG(unserialize),
    };
    zend_replace_error_handling(EH_NORMAL, NULL, &saved->errors);
    BG(serialize_lock) = BG(serialize).level = BG(unserialize).level = 0;
    BG(serialize).data = NULL;
    BG(unserialize).data = NULL;
}

void lanepool_globals_restore(lanepool_saved_globals *saved)
{
    zend_restore_error_handling(&saved->errors);
    BG(user_compare_fci) = saved->comparator;
    BG(user_compare_fci_cache) = saved->comparator_cache;
    BG(serialize_lock) = saved->serialize_lock;
    BG(serialize) = saved->serialize;
    BG(unserialize) = saved->unserialize;
}

/* PHP unsets the handler while it runs. set_error_handler(null) leaves the same state, but no
 * frame that C has called with a handler's four arguments. */
static bool is_in_error_handler(void)
{
    if (!Z_ISUNDEF(EG(user_error_handler)) || zend_stack_is_empty(&EG(user_error_handlers))) {
        return false;
    }
    for (const zend_execute_data *it = EG(current_execute_data); it; it = it->prev_execute_data) {
        if (it->func && (ZEND_CALL_INFO(it) & ZEND_CALL_TOP) && ZEND_CALL_NUM_ARGS(it) == 4) {
            return true;
        }
    }
    return false;
}

bool lanepool_holds_shared_globals(void)
{
    /* Swoole gives each coroutine its own buffers. */
    const bool has_buffer = !lanepool_is_in_coroutine() &&
                            php_output_get_level() > LANEPOOL_G(flows).output_level_at_switch;

    return has_buffer || (EG(in_autoload) && zend_hash_num_elements(EG(in_autoload))) ||
           is_in_error_handler();
}
