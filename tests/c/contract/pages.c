/* The metrics and the JSON routes. */
#include "../support/harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void check_page(const char *method, const char *target, uint32_t status, const char *type,
                       const char *text)
{
    lp_page *page;
    CHECK_OK(lp_page_new(method, target, "/nonexistent/lanepool", &page));
    CHECK_EQ(lp_page_status(page), status);
    CHECK(strstr(lp_page_content_type(page), type) && strstr(lp_page_body(page), text));
    lp_page_free(page);
}

TEST(the_routes_show_a_pool, ANY)
{
    char text[128];
    open_pool(f, 3);
    warm(f, 2);
    snprintf(text, sizeof text, "\noxphp_shared_pool_idle{pool_id=\"%" PRIu64 "\"} 2\n",
             lp_pool_id(f->pool));
    check_page("GET", "/metrics", 200, "text/plain", text);
    snprintf(text, sizeof text, "/__ox_shared/entry?id=%" PRIu64, lp_pool_id(f->pool));
    check_page("GET", text, 200, "json", f->config.portable ? "\"steal\"" : "\"shed\"");
    check_page("HEAD", "/__ox_shared/summary", 200, "json", "\"ops\":4}");
}

TEST(a_bad_request_is_a_page_or_a_status, ONCE)
{
    lp_page *page = NULL;
    check_page("GET", "/__ox_shared/entry?id=\xff", 400, "json", "whole number");
    check_page("GET", "/__ox_shared/entry?id=7", 404, "json", "no pool");
    check_page("PUT", "/metrics", 405, "json", "read-only");
    CHECK_EQ(lp_page_new("GET", "/index.html", NULL, &page), LP_NO_SUCH_ROUTE);
    CHECK_EQ(lp_page_new(NULL, "/metrics", NULL, &page), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_page_new("GET", NULL, NULL, &page), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_page_new("GET", "/metrics", NULL, NULL), LP_NULL_ARGUMENT);
    CHECK(!page && !lp_page_status(NULL) && !*lp_page_body(NULL) && !*lp_page_content_type(NULL));
    lp_page_free(NULL);
}
