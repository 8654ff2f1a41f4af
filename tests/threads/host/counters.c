#include "counters.h"

#include "fail.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define MAX_COUNTERS 256
#define PATIENCE_S 60

struct counter {
    char name[64];
    long value;
    long peak;
    pthread_cond_t changed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static counter counters[MAX_COUNTERS];
static size_t count;

counter *counter_named(const char *name)
{
    counter *found = counters;

    pthread_mutex_lock(&lock);
    while (found < counters + count && strcmp(found->name, name) != 0) {
        found++;
    }
    if (found == counters + count) {
        if (count == MAX_COUNTERS || strlen(name) >= sizeof found->name) {
            fail("no room for the counter '%s'", name);
        }
        snprintf(found->name, sizeof found->name, "%s", name);
        pthread_cond_init(&found->changed, NULL);
        count++;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

long counter_add(counter *self, long amount)
{
    pthread_mutex_lock(&lock);
    long value = self->value += amount;
    if (value > self->peak) {
        self->peak = value;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&lock);
    return value;
}

static long read_locked(const long *field)
{
    pthread_mutex_lock(&lock);
    long value = *field;
    pthread_mutex_unlock(&lock);
    return value;
}

long counter_value(const counter *self)
{
    return read_locked(&self->value);
}

long counter_peak(const counter *self)
{
    return read_locked(&self->peak);
}

void counter_await(counter *self, long value)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_S;
    pthread_mutex_lock(&lock);
    while (self->peak < value) {
        if (pthread_cond_clockwait(&self->changed, &lock, CLOCK_MONOTONIC, &deadline) != 0) {
            fail("'%s' got to %ld, and never to %ld", self->name, self->peak, value);
        }
    }
    pthread_mutex_unlock(&lock);
}
