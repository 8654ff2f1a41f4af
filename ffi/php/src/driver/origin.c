#include "driver/origin.h"

#include "support/holders.h"

#include <Zend/zend_fibers.h>
#include <main/SAPI.h>

/* This bounds the cost of a lease in a deep recursion. */
#define MOST_FRAMES 128

static bool is_in_vendor(const zend_string *file)
{
    return memmem(ZSTR_VAL(file), ZSTR_LEN(file), ZEND_STRL("/vendor/")) != NULL;
}

/* NULL if no PHP code is running. */
static const zend_execute_data *frame_to_show(void)
{
    /* The frames below a fiber's are those of whoever resumed it. */
    const zend_execute_data *bottom = EG(active_fiber) ? EG(active_fiber)->stack_bottom : NULL;
    const zend_execute_data *frame = EG(current_execute_data);
    const zend_execute_data *innermost = NULL;
    const zend_string *last_file = NULL;

    for (int left = MOST_FRAMES; frame && frame != bottom && left > 0; left--) {
        if (frame->func && ZEND_USER_CODE(frame->func->type) &&
            frame->func->op_array.filename != last_file) {
            last_file = frame->func->op_array.filename;
            if (!is_in_vendor(last_file)) {
                return frame;
            }
            innermost = innermost ? innermost : frame;
        }
        frame = frame->prev_execute_data;
    }
    return innermost;
}

static uint32_t line_of(const zend_execute_data *frame)
{
    const zend_op *opline = frame->opline;

    /* The frame is unwinding, and has called a destructor. */
    if (opline && opline->opcode == ZEND_HANDLE_EXCEPTION) {
        opline = EG(opline_before_exception);
    }
    return opline ? opline->lineno : frame->func->op_array.line_start;
}

void lanepool_note_origin(const lp_pool *pool, const lp_lease *lease)
{
    const zend_execute_data *frame = frame_to_show();
    const char *script = SG(request_info).path_translated;

    lanepool_lease_set_origin(
        pool, lease,
        frame ? lanepool_bytes_of(frame->func->op_array.filename) : (lanepool_bytes){0},
        frame ? line_of(frame) : 0, (lanepool_bytes){script, script ? strlen(script) : 0});
}
