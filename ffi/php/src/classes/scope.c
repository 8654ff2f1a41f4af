#include "classes/scope.h"

#include <Zend/zend_enum.h>

#include "../../stubs/scope_arginfo.h"

zend_class_entry *lanepool_scope_ce;

void lanepool_scope_register(void)
{
    lanepool_scope_ce = register_class_Lanepool_Scope();
    /* PHP 8.2 leaves this to the caller, and would let a class extend the enum. */
    lanepool_scope_ce->ce_flags |= ZEND_ACC_FINAL;
}

lp_scope lanepool_scope_of(zend_object *scope)
{
    bool is_host =
        scope && zend_string_equals_literal(Z_STR_P(zend_enum_fetch_case_name(scope)), "Host");

    return is_host ? LP_SCOPE_HOST : LP_SCOPE_PROCESS;
}
