/* Reduces what the rules have claimed to one finding for each cause. */
#pragma once

#include "model/findings/rule.h"

/* Removes and frees each claim that another one covers, and sets `rank_ns` in the rest. */
void claims_merge(claim_list *claims);
