/* This process's segment file: making it and removing it. */
#pragma once

#include <stdbool.h>

/* On success `live` has a header and shared memory. Call with the setup lock held. */
bool segment_file_create(bool in_standby);

/* Removes the file, unless a launcher or a viewer has yet to read it. The mappings stay valid. */
void segment_file_remove(void);
