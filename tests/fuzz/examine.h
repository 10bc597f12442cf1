/* Takes bytes for a segment all the way through: reader, model, timeline and every report format.
 */
#pragma once

#include <stddef.h>

enum examined { EXAMINED_REFUSED, EXAMINED_DAMAGED, EXAMINED_SOUND, EXAMINED_OUTCOMES };

enum examined examine_segment(const void *data, size_t size);
