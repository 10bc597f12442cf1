/* Writes what the full-screen viewer shows to a file: a recording, or a report in any format. */
#pragma once

#include "model/data/trigger.h"
#include "tui/tui.h"

/* Adds the formats that save_session can write to those that the viewer offers. */
void save_list_formats(struct feed *feed);
/* Returns NULL, or what went wrong, which the caller frees. */
char *save_session(struct session *session, const struct save_request *request,
                   const trigger_list *triggers);
