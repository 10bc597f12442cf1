/* Judges one instance alone, for Why, the waterfall and a trigger. */
#pragma once

#include "model/findings/finding.h"
#include "model/query/instances.h"

/* Its message is null if nothing is known. Free the message. */
struct finding instance_judge(const struct instance *instance);

/* Instances of a row that ended in the times and took up to `max_ns`, thinned out to a limit. */
instance_list instances_usual(const struct process *process, const struct scope *scope,
                              const struct path *row_path, struct period times, uint64_t max_ns);
