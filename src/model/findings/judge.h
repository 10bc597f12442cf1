/* Names the causes of slowness: runs every rule, keeps one finding for each cause, and ranks. */
#pragma once

#include "model/findings/finding.h"
#include "model/query/waits.h"

/*
 * Judges the window of the survey. Hangs and growing memory come first, and then the most time at
 * stake. Free the list.
 */
finding_list findings_build(const struct wait_survey *waits, const struct scope *scope);
