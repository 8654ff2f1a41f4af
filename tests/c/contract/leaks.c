/* Reports of leases that are held too long. */
#include "../support/harness.h"

#include <string.h>

TEST(a_long_lease_is_reported_once_with_its_site_and_stays_good, ANY)
{
    use_leak_reports(f, 200);
    open_pool(f, 1);
    lp_lease lease = take(f);
    uint32_t line = __LINE__ + 1;
    CHECK_OK(LP_LEASE_HERE(f->pool, &lease));
    bool noted_in_time = stats(f).leaks == 0;
    EVENTUALLY(tend(f) && f->leaks > 0);
    CHECK(f->leak_held_ms >= 200);
    if (noted_in_time) {
        CHECK(f->leak_file && strcmp(f->leak_file, __FILE__) == 0);
        CHECK_EQ(f->leak_line, line);
    }

    sleep_ms(300);
    tend(f);
    CHECK_EQ(f->leaks, 1);
    CHECK_EQ(stats(f).leaks, 1);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(f->destroyed, 0);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(a_slots_next_lease_is_reported_anew_without_the_old_site, ANY)
{
    use_leak_reports(f, 10);
    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_OK(lp_lease_set_site(f->pool, &lease, "earlier.c", 7));
    EVENTUALLY(tend(f) && f->leaks == 1);
    CHECK_OK(release(f, &lease));

    lease = take(f);
    EVENTUALLY(tend(f) && f->leaks == 2);
    CHECK(f->leak_file == NULL);
    CHECK_OK(release(f, &lease));
    CHECK_OK(drain(f, LONG_MS));
}

TEST(an_idle_resource_is_not_a_leak, ANY)
{
    use_leak_reports(f, 20);
    open_pool(f, 1);
    uint64_t start = now_ms();
    warm(f, 1);
    bool held_briefly = now_ms() - start < 10;
    sleep_ms(100);
    tend(f);
    CHECK(f->leaks == 0 || !held_briefly);
    CHECK_OK(drain(f, LONG_MS));
}

TEST(the_holders_are_described_in_a_buffer_of_any_size, ANY)
{
    char text[200];

    f->config.flags |= LP_TRACK_HOLDERS;
    open_pool(f, 1);
    CHECK_OK(lp_pool_describe_holders(f->pool, text, sizeof text));
    CHECK_EQ(text[0], '\0');
    lp_lease lease = take(f);
    CHECK_OK(lp_lease_set_site(f->pool, &lease, "caf\xc3\xa9.c", 7));
    CHECK_OK(lp_pool_describe_holders(f->pool, text, sizeof text));
    const char *site = strstr(text, " s, taken in caf\xc3\xa9.c:7");
    CHECK(strncmp(text, "pid ", 4) == 0 && site);

    /* This cut would fall inside a letter. */
    const size_t before_letter = (size_t)(site - text) + strlen(" s, taken in caf");
    CHECK_OK(lp_pool_describe_holders(f->pool, text, before_letter + 2));
    CHECK(strlen(text) <= before_letter + 1 && !strchr(text, '\xc3'));
    CHECK_EQ(lp_pool_describe_holders(f->pool, text, 0), LP_BAD_ARGUMENT);
    CHECK_EQ(lp_pool_describe_holders(f->pool, NULL, 1), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_pool_describe_holders(NULL, text, 1), LP_NULL_ARGUMENT);
    CHECK_OK(release(f, &lease));
    CHECK_OK(drain(f, LONG_MS));
}
