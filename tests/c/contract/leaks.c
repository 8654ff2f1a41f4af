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
