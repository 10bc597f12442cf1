/* Loads, runs and unloads each plugin inside a task, while a second thread uses and outlives them.
 */
#include <dlfcn.h>
#include <ittnotify.h>
#include <pthread.h>
#include <stdio.h>

typedef int entry_point(int argc, char **argv);

static pthread_barrier_t turn;
static int (*shared_entry)(void);
static int plugin_count;

static void *survive(void *domain)
{
    __itt_thread_set_name("survivor");
    for (int i = 0; i < plugin_count; i++) {
        pthread_barrier_wait(&turn);
        if (shared_entry)
            shared_entry();
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("afterwards"));
        __itt_task_end(domain);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    __itt_domain *const domain = __itt_domain_create("host");
    pthread_t survivor;
    int status = 0;

    plugin_count = argc - 1;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&survivor, NULL, survive, domain);
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("host"));
    for (int i = 1; i < argc; i++) {
        void *const plugin = dlopen(argv[i], RTLD_NOW);
        if (!plugin) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        /* A client program that was built as a plugin has its main. */
        int (*const once)(void) = (int (*)(void))dlsym(plugin, "plugin_main_once");
        shared_entry = (int (*)(void))dlsym(plugin, "plugin_main");
        status |= shared_entry ? shared_entry()
                  : once       ? once()
                               : ((entry_point *)dlsym(plugin, "main"))(1, argv);

        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        if (shared_entry)
            dlclose(plugin);
        pthread_barrier_wait(&turn);
    }
    __itt_task_end(domain);
    pthread_join(survivor, NULL);
    return status;
}
