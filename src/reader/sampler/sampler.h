/*
 * Samples the native stacks of watched processes, and adds them to their updates as facets. It
 * never stops or signals a process. It needs a timer.
 */
#pragma once

#include "model/data/update.h"
#include "reader/decode/segment.h"

enum { SAMPLER_USUAL_HZ = 99, SAMPLER_MAX_HZ = 1000 };

struct sampler;

/* It starts with sampling off. */
struct sampler *sampler_create(struct catalog *catalog);
void sampler_destroy(struct sampler *sampler);

/* Starts sampling or changes its rate, at any time. Zero stops it. */
void sampler_set_rate(struct sampler *sampler, unsigned hz);

/* Adding a segment again does nothing. It must be removed before it is closed. */
void sampler_add(struct sampler *sampler, struct segment *segment);
void sampler_remove(struct sampler *sampler, struct segment *segment);

/* When sampler_tick should next be called, as timebase_now counts. INT64_MAX while it is off. */
int64_t sampler_due_ns(const struct sampler *sampler);
void sampler_tick(struct sampler *sampler);

/*
 * Call it on every update that segment_poll has just filled. It says what blocked threads wait for,
 * even while sampling is off, adds the samples taken since the last update, and tells the sink of
 * what was refused or cut.
 */
void sampler_decorate(struct sampler *sampler, struct segment *segment, struct update *update,
                      const struct sink *sink);
