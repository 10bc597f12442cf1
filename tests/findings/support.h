/* Plays a scene with a planted cause, as a user who is not root, and checks the findings. */
#pragma once

#include "support/report.h"

/* The JSON report on a scene, such as judged("--stacks", "code hot_function"). */
json_t *judged(const char *options, const char *program_and_scene);
/* For a scene that never ends: a report with stacks, once the warning of this code has come. */
json_t *judged_when(const char *code, const char *program_and_scene);

/*
 * Each pattern is a glob for "code: message". The first must match the first or second finding,
 * which is returned. Any others are for what else is true of the scene. Every finding must match
 * some pattern, and none may name a decoy.
 *
 * On a loaded machine any scene can be starved. So a finding of that is passed over, unless the
 * first pattern asks for one. The hot code that it may end with counts as a finding of its own.
 */
#define assert_cause(document, ...) check_findings(document, (const char *[]){__VA_ARGS__, NULL})
#define assert_no_findings(document) check_findings(document, (const char *[]){NULL})
json_t *check_findings(json_t *document, const char *const *patterns);
