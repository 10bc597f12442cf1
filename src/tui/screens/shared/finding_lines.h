/*
 * Draws findings as sentences, and opens their evidence. The strip is the area above the first
 * screen that shows the first few.
 */
#pragma once

#include "tui/view/view.h"

/* Draws a finding whole, on as many lines as it needs, and returns their number. */
int finding_draw(const struct view *view, const struct recent_finding *each, struct rect rect,
                 attr_t highlight);

/* What Enter shows for a finding, in a few words. */
const char *finding_describe_evidence(const struct recent_finding *each);
void finding_open_evidence(struct view *view, const struct recent_finding *each);
/* The task or the thread that a finding is about, for Why and Slowest. */
struct subject finding_subject(const struct recent_finding *each);
/* The sentence of the first finding that holds for a task, one beneath it or a thread; or null. */
const char *finding_about(const struct view *view, const struct subject *subject);

/* How many of the lines of `room` the strip takes. None if there are no findings. */
int finding_strip_height(const struct view *view, struct rect room);
void finding_strip_draw(const struct view *view, struct rect strip);
void finding_strip_click(struct view *view, struct rect strip, int line);
