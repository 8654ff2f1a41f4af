/* What the library says when the system refuses it a thread. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include "../support/harness.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static char last_line[512];
static int lines;

static void keep(const char *line)
{
    snprintf(last_line, sizeof last_line, "%s", line);
    lines++;
}

/* No thread can have a stack that is larger than the address space. */
static void forbid_threads(void)
{
    pthread_attr_t settings;

    CHECK_EQ(pthread_attr_init(&settings), 0);
    CHECK_EQ(pthread_attr_setstacksize(&settings, (size_t)1 << 60), 0);
    CHECK_EQ(pthread_setattr_default_np(&settings), 0);
    CHECK_EQ(pthread_attr_destroy(&settings), 0);
}

TEST(a_thread_that_cannot_be_started_is_one_warning, PINNED)
{
    CHECK_EQ(lp_on_warning(NULL), LP_NULL_ARGUMENT);
    CHECK_OK(lp_on_warning(keep));
    forbid_threads();
    f->config.idle_timeout_ms = 1000;
    open_pool(f, 3);
    warm(f, 3);
    CHECK_EQ(lines, 1);
    CHECK(strstr(last_line, "Lanepool: the maintenance thread cannot be started: ") == last_line);
    close_pool(f);
}
