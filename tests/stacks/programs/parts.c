/*
 * Each argument is a function of part.c in this program, or a plugin built from that file. Once it
 * has found them all it says "ready", waits for a line, and begins a task for the `work` of each
 * and one for `say`. Then it says "done" and waits for the end of its input. Of a plugin named
 * "exported" it takes `part` itself.
 */
#include <dlfcn.h>
#include <ittnotify.h>
#include <stdio.h>
#include <string.h>

typedef void *part_function(void);

static void say(const char *word)
{
    puts(word);
    fflush(stdout);
    getchar();
}

int main(int count, char **arguments)
{
    void *functions[8] = {(void *)say};
    for (int i = 1; i < count && i < 8; i++) {
        const char *const name = arguments[i];
        part_function *const part =
            (part_function *)(strchr(name, '/') ? dlsym(dlopen(name, RTLD_NOW), "part")
                                                : dlsym(RTLD_DEFAULT, name));
        functions[i] = strstr(name, "exported") ? (void *)part : part();
    }
    __itt_domain *const domain = __itt_domain_create("d");
    say("ready");
    for (int i = 0; i < count && i < 8; i++) {
        __itt_task_begin_fn(domain, __itt_null, __itt_null, functions[i]);
        __itt_task_end(domain);
    }
    say("done");
}
