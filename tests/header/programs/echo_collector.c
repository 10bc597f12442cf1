/* A collector that fills every slot, and prints the name of each call that reaches it. */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stub/handshake.h"

/* These ignore their arguments, and their zero serves as any result. */
#define ECHO(result, call, parameters) \
    static long echo_##call(void)      \
    {                                  \
        puts("called " #call);         \
        return 0;                      \
    }
__ITT_TOP_ALL_CALLS(ECHO)

static __itt_domain *make_domain(const char *name)
{
    __itt_domain *const domain = calloc(1, sizeof *domain);
    printf("made domain %s\n", name ? name : "");
    domain->flags = 1;
    domain->nameA = strdup(name ? name : "");
    return domain;
}

static __itt_string_handle *make_name(const char *name)
{
    __itt_string_handle *const handle = calloc(1, sizeof *handle);
    printf("made name %s\n", name ? name : "");
    handle->strA = strdup(name ? name : "");
    return handle;
}

#define HANDLER(result, call, parameters) {"__itt_" #call, (void *)echo_##call},
static const struct handler {
    const char *name;
    void *function;
} handlers[] = {{"__itt_domain_create", (void *)make_domain},
                {"__itt_string_handle_create", (void *)make_name},
                __ITT_TOP_ALL_CALLS(HANDLER){0}};

itt_init_fn __itt_api_init;

void __itt_api_init(struct itt_global *global, int groups)
{
    fprintf(stderr, "loaded %s\n", groups == ITT_TOP_GROUPS_STANDBY ? "in standby" : "by name");
    for (const struct itt_entry *entry = global->entries; entry->name; entry++) {
        const struct handler *handler = handlers;
        while (handler->name && strcmp(handler->name, entry->name) != 0)
            handler++;
        *entry->slot = handler->function;
    }
}
