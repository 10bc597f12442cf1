/*
 * parts COLLECTOR standby|named...: shakes hands as one static part for each word. After each
 * handshake, every part so far makes a task. Then it waits for its input to end.
 */
#include <dlfcn.h>
#include <ittnotify.h>
#include <stdio.h>
#include <string.h>

#include "stub/handshake.h"

enum { MAX_PARTS = 4 };

static struct part {
    __itt_domain *(*create)(const char *name);
    void (*begin)(const __itt_domain *domain, __itt_id id, __itt_id parent,
                  __itt_string_handle *name);
    void (*end)(const __itt_domain *domain);
} parts[MAX_PARTS];

int main(int argc, char **argv)
{
    void *const collector = argc > 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!collector || argc - 2 > MAX_PARTS)
        return 2;
    itt_init_fn *const init = (itt_init_fn *)dlsym(collector, "__itt_api_init");

    for (int i = 0; i < argc - 2; i++) {
        struct itt_entry entries[] = {
            {.name = "__itt_domain_create", .slot = (void **)&parts[i].create},
            {.name = "__itt_task_begin", .slot = (void **)&parts[i].begin},
            {.name = "__itt_task_end", .slot = (void **)&parts[i].end},
            {0}};
        init(&(struct itt_global){.magic = {ITT_MAGIC}, .entries = entries},
             strcmp(argv[2 + i], "standby") == 0 ? ITT_TOP_GROUPS_STANDBY : -1);
        for (const struct part *part = parts; part <= &parts[i]; part++) {
            const __itt_domain *const domain = part->create("d");
            part->begin(domain, __itt_null, __itt_null, NULL);
            part->end(domain);
        }
    }
    puts("done");
    fflush(stdout);
    return getchar() != EOF;
}
