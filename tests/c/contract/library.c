/* Versions, messages, ids and the size of the statistics. */
#include "../support/harness.h"

#include <string.h>

TEST(the_library_has_the_headers_version, ONCE)
{
    CHECK_EQ(lp_abi_version(), LP_ABI_VERSION);
}

TEST(each_status_has_its_own_message, ONCE)
{
    const char *seen[LP_DO_REPORT_LEAK + 2] = {lp_status_message(-1)};
    int count = 1;
    CHECK(seen[0] && *seen[0]);
    for (lp_status status = LP_OK; status <= LP_DO_REPORT_LEAK; status++) {
        if (status <= LP_SYSTEM_ERROR || status >= LP_DO_CREATE ||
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

TEST(statistics_of_every_length_are_a_prefix_of_the_whole, ANY)
{
    open_pool(f, 3);
    warm(f, 2);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_RECOVERING));
    lp_stats whole = stats(f);
    CHECK_EQ(whole.breaker, LP_BREAKER_RECOVERING);
    for (uint32_t size = 8; size <= offsetof(lp_stats, breaker); size += 8) {
        lp_stats part;
        lp_stats wanted;
        memset(&part, 0xff, sizeof part);
        memset(&wanted, 0xff, sizeof wanted);
        memcpy(&wanted, &whole, size);
        part.size = wanted.size = size;
        CHECK_OK(lp_pool_stats(f->pool, &part));
        CHECK(memcmp((const char *)&part, (const char *)&wanted, sizeof part) == 0);
    }
}

TEST(the_pools_memory_grows_with_its_slots_and_not_with_its_budget, ANY)
{
    open_pool(f, LP_MAX_SIZE);
    uint64_t empty = stats(f).bytes;
    CHECK(empty > 0 && empty < LP_MAX_SIZE);
    warm(f, 300);
    CHECK(stats(f).bytes > empty);
    close_pool(f);
}

TEST(an_id_is_never_reused, ANY)
{
    struct fixture earlier;
    open_alike(&earlier, f, 1);
    uint64_t id = lp_pool_id(earlier.pool);
    CHECK(id >= 1);
    fixture_finish(&earlier);

    open_pool(f, 1);
    CHECK(lp_pool_id(f->pool) >= 1);
    CHECK(lp_pool_id(f->pool) != id);
}
