/* Lanepool\metrics(), inspect() and serve(). The engine renders each page. */
#include "support/globals.h"

#include <SAPI.h>
#include <ext/json/php_json.h>
#include <zend_exceptions.h>

/* A copy in PHP's heap, which a fatal error cannot leak. */
typedef struct page {
    uint32_t status;
    char content_type[128];
    zend_string *body;
} page;

static bool get(const char *method, const char *target, page *result)
{
    lp_page *made;
    lp_status status = lp_page_new(method, target, LANEPOOL_G(folder), &made);

    if (status != LP_OK) {
        if (status != LP_NO_SUCH_ROUTE) {
            zend_throw_error(NULL, "%s", lp_status_message(status));
        }
        return false;
    }
    result->status = lp_page_status(made);
    snprintf(result->content_type, sizeof result->content_type, "Content-Type: %s",
             lp_page_content_type(made));
    zend_try
    {
        result->body = zend_string_init(lp_page_body(made), strlen(lp_page_body(made)), false);
    }
    zend_catch
    {
        lp_page_free(made);
        zend_bailout();
    }
    zend_end_try();
    lp_page_free(made);
    return true;
}

ZEND_FUNCTION(Lanepool_metrics)
{
    page metrics;

    ZEND_PARSE_PARAMETERS_NONE();
    if (!get("GET", "/metrics", &metrics)) {
        RETURN_THROWS();
    }
    RETURN_STR(metrics.body);
}

ZEND_FUNCTION(Lanepool_inspect)
{
    char target[64] = "/__ox_shared/summary";
    zend_long id = 0;
    bool is_summary = true;
    page json;

    ZEND_PARSE_PARAMETERS_START(0, 1)
        Z_PARAM_OPTIONAL
        Z_PARAM_LONG_OR_NULL(id, is_summary)
    ZEND_PARSE_PARAMETERS_END();
    if (!is_summary) {
        snprintf(target, sizeof target, "/__ox_shared/entry?id=" ZEND_LONG_FMT, id);
    }
    if (!get("GET", target, &json)) {
        RETURN_THROWS();
    }
    if (json.status == 200) {
        php_json_decode(return_value, ZSTR_VAL(json.body), ZSTR_LEN(json.body), true,
                        PHP_JSON_PARSER_DEFAULT_DEPTH);
    } else {
        zend_argument_value_error(1, "must be the id of a pool that exists");
    }
    zend_string_release(json.body);
}

/* From $_SERVER, which a worker-mode host fills in anew for each request. */
static const char *of_request(const char *key)
{
    zend_is_auto_global(ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER));
    zval *found = zend_hash_find_ind(&EG(symbol_table), ZSTR_KNOWN(ZEND_STR_AUTOGLOBAL_SERVER));

    if (found) {
        ZVAL_DEREF(found);
        found = Z_TYPE_P(found) == IS_ARRAY
                    ? zend_hash_str_find_deref(Z_ARRVAL_P(found), key, strlen(key))
                    : NULL;
    }
    return found && Z_TYPE_P(found) == IS_STRING && !CHECK_ZVAL_NULL_PATH(found) ? Z_STRVAL_P(found)
                                                                                 : NULL;
}

static void send_header(const char *text, uint32_t status)
{
    sapi_header_line line = {.line = text, .line_len = strlen(text), .response_code = status};

    sapi_header_op(SAPI_HEADER_REPLACE, &line);
}

ZEND_FUNCTION(Lanepool_serve)
{
    page answer;

    ZEND_PARSE_PARAMETERS_NONE();
    const char *method = of_request("REQUEST_METHOD");
    const char *target = of_request("REQUEST_URI");
    if (!target || !get(method ? method : "GET", target, &answer)) {
        RETURN_FALSE;
    }
    const bool has_body = !method || strcmp(method, "HEAD") != 0;
    if (!SG(headers_sent)) {
        send_header("Allow: GET, HEAD", 0);
        send_header("Cache-Control: no-store", 0);
        send_header("X-Content-Type-Options: nosniff", 0);
    }
    send_header(answer.content_type, answer.status);
    if (has_body) {
        PHPWRITE(ZSTR_VAL(answer.body), ZSTR_LEN(answer.body));
    }
    zend_string_release(answer.body);
    RETURN_TRUE;
}
