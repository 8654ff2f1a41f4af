#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

/* On the heap, so that AddressSanitizer sees any use after its end, and any leak. */
typedef struct thing {
    census *owner;
    bool is_lent;
} thing;

static const uint8_t *next, *end;

_Noreturn void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    next = data;
    end = data + size;
    play();
    return 0;
}

bool has_input(void)
{
    return next < end;
}

uint32_t choose(uint32_t count)
{
    return has_input() ? *next++ % count : 0;
}

void *resource_new(census *owner)
{
    thing *made = calloc(1, sizeof *made);

    REQUIRE(made && owner->alive < owner->cap);
    made->owner = owner;
    owner->alive++;
    return made;
}

void resource_free(void *resource)
{
    thing *it = resource;

    REQUIRE(!it->is_lent);
    it->owner->alive--;
    free(it);
}

void resource_set_lent(void *resource, bool is_lent)
{
    thing *it = resource;

    REQUIRE(it->is_lent != is_lent);
    it->is_lent = is_lent;
}

int on_create(void *user_data, void **resource)
{
    if (choose(8) == 1) {
        return 1;
    }
    *resource = resource_new(user_data);
    return 0;
}

void on_destroy(void *user_data, void *resource)
{
    REQUIRE(((thing *)resource)->owner == user_data);
    resource_free(resource);
}

bool on_test(void *user_data, void *resource)
{
    const thing *it = resource;

    REQUIRE(it->owner == user_data && !it->is_lent);
    return choose(8) != 1;
}

lp_status sound(lp_status status)
{
    REQUIRE(status != LP_INTERNAL);
    return status;
}

void scrape(const char *folder)
{
    static const char *const targets[] = {"/metrics", "/__ox_shared/summary"};
    lp_page *page;

    REQUIRE(lp_page_new("GET", targets[choose(2)], folder, &page) == LP_OK);
    REQUIRE(lp_page_status(page) == 200);
    lp_page_free(page);
}
