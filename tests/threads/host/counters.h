/* Named counters that every thread shares: the tests' only channel, and their own bookkeeping. */
#ifndef COUNTERS_H
#define COUNTERS_H

typedef struct counter counter;

/* A new one is 0. */
counter *counter_named(const char *name);

/* Returns the new value. */
long counter_add(counter *self, long amount);

long counter_value(const counter *self);

/* The highest value that it has had. */
long counter_peak(const counter *self);

/* Sleeps, outside PHP and Lanepool, until it has reached `value`. Fails if it never does. */
void counter_await(counter *self, long value);

#endif
