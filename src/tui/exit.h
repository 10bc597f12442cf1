/* How the viewer came to end. */
#pragma once

#include <stdbool.h>

struct tui_exit {
    int signal_number; /* that ended the viewer, or that the user chose for the command; or zero */
    bool was_asked;    /* it was the user's choice */
};
