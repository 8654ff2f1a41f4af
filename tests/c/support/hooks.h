/* The optional callbacks, or their steps. Each use_* comes before open_pool. */
#ifndef HOOKS_H
#define HOOKS_H

#include "fixture.h"

void use_validate(struct fixture *f);
void use_reset(struct fixture *f);
void use_check(struct fixture *f, uint64_t interval_ms);
void use_leak_reports(struct fixture *f, uint64_t threshold_ms);
void use_descriptor(struct fixture *f, int descriptor);
void use_threshold(struct fixture *f, uint32_t failures, uint32_t probes, uint64_t cooldown_ms);
/* A strategy that opens on any failure, and closes on a success while it is recovering. */
void use_strategy(struct fixture *f);

/* Does a step that stands for one of those callbacks, and gives the answer to resume with. */
bool run_hook(struct fixture *f, const lp_op *op, lp_status step);

#endif
