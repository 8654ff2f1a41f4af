/* Versions, messages, configs and the size fields. */
#include "../support/harness.h"

#include <stdlib.h>
#include <string.h>

static void check_refused(const lp_config *config, const char *field)
{
    lp_pool *pool = NULL;
    CHECK_EQ(lp_pool_new(config, &pool), LP_BAD_ARGUMENT);
    CHECK(pool == NULL);
    const char *cause = lp_config_check(config);
    CHECK(cause && strstr(cause, field));
}

TEST(the_library_has_the_headers_version, ONCE)
{
    CHECK_EQ(lp_abi_version(), LP_ABI_VERSION);
}

TEST(each_status_has_its_own_message, ONCE)
{
    const char *seen[LP_DO_CHORES + 2] = {lp_status_message(-1)};
    int count = 1;
    CHECK(seen[0] && *seen[0]);
    for (lp_status status = LP_OK; status <= LP_DO_CHORES; status++) {
        if (status <= LP_CANCELLED || status >= LP_DO_CREATE ||
            (status >= LP_NULL_ARGUMENT && status <= LP_INTERNAL)) {
            const char *message = lp_status_message(status);
            CHECK(message && *message);
            for (int i = 0; i < count; i++) {
                CHECK(strcmp(message, seen[i]) != 0);
            }
            seen[count++] = message;
        }
    }
}

TEST(the_defaults_are_32_pinned_slots_that_idle_for_300_seconds, ONCE)
{
    lp_config config = LP_CONFIG_INIT;
    CHECK(lp_config_check(&config) == NULL);
    CHECK_EQ(config.max_size, 32);
    CHECK_EQ(config.idle_timeout_ms, 300000);
    CHECK(!config.portable);
}

TEST(max_size_is_from_one_to_the_largest, ANY)
{
    f->config.max_size = 0;
    check_refused(&f->config, "max_size");
    f->config.max_size = LP_MAX_SIZE + 1;
    check_refused(&f->config, "max_size");

    open_pool(f, LP_MAX_SIZE);
    CHECK_EQ(stats(f).max_size, LP_MAX_SIZE);
    warm(f, 300);
    close_pool(f);
}

TEST(the_longest_durations_do_not_overflow, ANY)
{
    f->config.idle_timeout_ms = UINT64_MAX;
    f->config.patience_us = UINT64_MAX;
    open_pool(f, 1);
    warm(f, 1);
    sleep_ms(20);
    warm(f, 1);
    CHECK_EQ(f->created, 1);
}

TEST(a_short_config_is_refused_and_not_read_past_its_size, ONCE)
{
    for (uint32_t size = 0; size < offsetof(lp_config, finalize); size += 4) {
        size_t bytes = size > 0 ? size : sizeof size;
        f->config.size = size;
        void *cut = malloc(bytes);
        CHECK(cut);
        memcpy(cut, &f->config, bytes);
        check_refused(cut, "size");
        free(cut);
    }
}

TEST(a_longer_config_is_accepted_only_if_its_unknown_fields_are_zero, ANY)
{
    struct {
        lp_config known;
        uint64_t unknown;
    } newer = {f->config, 1};
    newer.known.size = sizeof newer;
    lp_pool *pool = NULL;
    CHECK_EQ(lp_pool_new(&newer.known, &pool), LP_BAD_ARGUMENT);
    CHECK(lp_config_check(&newer.known) != NULL);

    newer.unknown = 0;
    CHECK_OK(lp_pool_new(&newer.known, &f->pool));
}

TEST(the_config_is_copied, ANY)
{
    lp_config config = f->config;
    CHECK_OK(lp_pool_new(&config, &f->pool));
    memset(&config, 0xff, sizeof config);
    CHECK(lp_pool_user_data(f->pool) == f);
    CHECK_EQ(stats(f).max_size, 32);
}

TEST(statistics_are_written_only_as_far_as_both_sides_know_them, ANY)
{
    open_pool(f, 3);
    warm(f, 2);
    struct {
        lp_stats known;
        uint64_t beyond;
    } room;

    memset(&room, 0xff, sizeof room);
    room.known.size = offsetof(lp_stats, timed_out);
    CHECK_OK(lp_pool_stats(f->pool, &room.known));
    CHECK_EQ(room.known.size, offsetof(lp_stats, timed_out));
    CHECK_EQ(room.known.acquired, 2);
    CHECK(room.known.timed_out == UINT64_MAX);

    room.known.size = sizeof room;
    CHECK_OK(lp_pool_stats(f->pool, &room.known));
    CHECK_EQ(room.known.evicted_rebalance, 0);
    CHECK(room.beyond == UINT64_MAX || room.beyond == 0);

    room.known.size = 0;
    CHECK_EQ(lp_pool_stats(f->pool, &room.known), LP_BAD_ARGUMENT);
}

TEST(an_id_is_never_reused, ANY)
{
    struct fixture earlier;
    open_sibling(&earlier, f, 1);
    uint64_t id = lp_pool_id(earlier.pool);
    CHECK(id >= 1);
    fixture_finish(&earlier);

    open_pool(f, 1);
    CHECK(lp_pool_id(f->pool) >= 1);
    CHECK(lp_pool_id(f->pool) != id);
}
