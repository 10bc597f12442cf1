/* Names the causes of slowness: runs every rule, keeps one finding for each cause, and ranks. */
#pragma once

#include "model/findings/finding.h"
#include "model/query/waits.h"
#include "model/rules/warnings.h"

/*
 * Judges the window of the survey. Hangs and growing memory come first, and then the most time at
 * stake. Free the list. The warnings `deadlock`, `stuck` and `starved` are appended to `warnings`.
 */
finding_list findings_build(const struct wait_survey *waits, const struct scope *scope,
                            process_warnings *warnings);

/* Only the warnings, of every process and at less cost. */
process_warnings findings_raise_warnings(const struct window *window);
