/* Keeps the triggers of a recording to a small part of its cap. */
#pragma once

#include "store/writer.h"

/* If there are too many, joins old ones that lie close together, as those of a storm are joined. */
void triggers_thin(struct writer *writer);
