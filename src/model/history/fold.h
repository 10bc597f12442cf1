/* Adds a dead process to one that stands for many, so that no count is lost with it. */
#pragma once

#include "model/history/process.h"

/* It does so moment by moment. The dead one's spans count as missing, and it is left to be freed.
 */
void fold_process(struct process *into, struct process *dead);
