#include "tui/view/settings.h"

#include <stdlib.h>
#include <string.h>

struct screen_settings *settings_of_screen(struct settings *settings, const char *name)
{
    return map_get(&settings->screens, name, strlen(name), sizeof(struct screen_settings));
}

struct program_settings *settings_of_program(struct settings *settings, const char *name)
{
    return map_get(&settings->programs, name, strlen(name), sizeof(struct program_settings));
}

void settings_free(struct settings *settings)
{
    MAP_EACH (struct screen_settings, screen, &settings->screens) {
        free(screen->sort);
        map_free(&screen->columns);
    }
    map_free(&settings->screens);
    MAP_EACH (struct program_settings, program, &settings->programs) {
        map_free(&program->idle);
        map_free(&program->changed);
    }
    map_free(&settings->programs);
}
