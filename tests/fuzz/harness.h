/* What the fuzz targets share: their input, and resources that know their own state. */
#ifndef LANEPOOL_FUZZ_HARNESS_H
#define LANEPOOL_FUZZ_HARNESS_H

#include <lanepool.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

_Noreturn void fail(const char *file, int line, const char *condition);

/* Each target has this. */
void play(void);

/* libFuzzer's entry, which seeded.c calls too. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

bool has_input(void);

/* A number below `count`, which is at most 256. 0 once the input has run out. */
uint32_t choose(uint32_t count);

/* The resources of one pool. */
typedef struct census {
    uint32_t alive;
    uint32_t cap;
} census;

void *resource_new(census *owner);
void resource_free(void *resource);
void resource_set_lent(void *resource, bool is_lent);

/* A pool's callbacks. The user data is a census, and the input says which fail. */
int on_create(void *user_data, void **resource);
void on_destroy(void *user_data, void *resource);
bool on_test(void *user_data, void *resource);

/* Gives the status back, unless it tells of a bug in the library. */
lp_status sound(lp_status status);

/* Renders the metrics and the summary. */
void scrape(const char *folder);

#endif
