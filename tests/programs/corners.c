/* `corners NAME [ARGUMENT...]` does one thing that tests/programs/script cannot be told to do. */
#include <dlfcn.h>
#include <ittnotify.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAME(text) __itt_string_handle_create(text)

static __itt_domain *domain;

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, NAME(name));
}

static void task(const char *name)
{
    begin(name);
    __itt_task_end(domain);
}

/* Says that it is ready, and waits for the end of its input. */
static int wait_for_test(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}

static int early_handle(char **arguments)
{
    (void)arguments;
    __itt_domain *const quiet = __itt_domain_create("quiet");
    const __itt_string_handle *const name = NAME("must not count");
    quiet->flags = 0;
    task("loads the collector");
    domain = __itt_domain_create("quiet");
    task("must not count");
    return domain != quiet || NAME("must not count") != name;
}

static int numbers(char **arguments)
{
    double reals[] = {1.5, 1234567.891, 0.1 + 0.2};
    float single = 0.1F;
    if (!setlocale(LC_ALL, arguments[0]))
        return 1;
    begin("job");
    __itt_metadata_add(domain, __itt_null, NAME("k"), __itt_metadata_double, 3, reals);
    __itt_metadata_add(domain, __itt_null, NAME("f"), __itt_metadata_float, 1, &single);
    __itt_formatted_metadata_add(domain, NAME("%.2f"), reals[0]);
    __itt_task_end(domain);
    printf("%.1f\n", reals[0]);
    return 0;
}

static int scopes(char **arguments)
{
    (void)arguments;
    int number = 7;
    begin("job");
    __itt_metadata_add(domain, __itt_null, NAME("none"), __itt_metadata_s32, 0, &number);
    __itt_metadata_add_with_scope(domain, __itt_scope_unknown, NAME("n"), __itt_metadata_s32, 1,
                                  &number);
    __itt_metadata_str_add_with_scope(domain, __itt_scope_unknown, NAME("s"), "text", (size_t)-1);
    __itt_metadata_str_add_with_scope(domain, __itt_scope_global, NAME("global"), "text", 0);
    __itt_task_end(domain);
    return __itt_event_start(INT_MAX) != -1;
}

static void begin_at(const char *name, __itt_timestamp time)
{
    __itt_task_begin_ex(domain, NULL, time, __itt_null, __itt_null, NAME(name));
}

static __itt_timestamp later(void)
{
    usleep(200);
    return __itt_get_timestamp();
}

/* Tasks named "nests" do so. Each that is named "crosses" overlaps another in part. */
static int given_times(char **arguments)
{
    (void)arguments;
    for (int round = 0; round < 3; round++) {
        const __itt_timestamp before_plain = later();
        begin("plain");
        const __itt_timestamp times[] = {later(), later(), later(), later()};
        __itt_task_end(domain);
        begin_at("crosses", times[3]);
        __itt_task_end_ex(domain, NULL, later());

        begin("plain");
        begin_at("crosses", before_plain);
        __itt_task_end_ex(domain, NULL, later());
        const __itt_timestamp outer = later(), inner = later();
        begin_at("nests", outer);
        begin_at("nests", inner);
        __itt_task_end_ex(domain, NULL, later());
        __itt_task_end_ex(domain, NULL, later());

        begin_at("crosses", later());
        begin_at("nests", later());
        const __itt_timestamp too_soon = later();
        __itt_task_end_ex(domain, NULL, later());
        __itt_task_end_ex(domain, NULL, too_soon);
        __itt_task_end(domain);
    }
    return 0;
}

/* Forks two children where they cannot reach the directory of segments. */
static int jailed(char **arguments)
{
    task("outside");
    if (chroot(arguments[0]) != 0)
        return 1;
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            task("inside");
            _exit(0);
        }
        wait(NULL);
    }
    return arguments[1] ? wait_for_test() : 0;
}

/* Takes away the address space after the collector has read its limits. */
static int no_mappings(char **arguments)
{
    (void)arguments;
    task("first");
    if (setrlimit(RLIMIT_AS, &(struct rlimit){0, RLIM_INFINITY}) != 0)
        return 1;
    for (int i = 0; i < 2000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        task(name);
    }
    return 0;
}

static int late(char **arguments)
{
    while (clock() < CLOCKS_PER_SEC / 4)
        continue;
    task("first");
    return arguments[0] ? wait_for_test() : 0;
}

/*
 * For each pair of a file and a function: moves the file to ./plugin.so, opens that, and begins a
 * task by the function from another directory. Prints each function's address.
 */
static int plugins(char **arguments)
{
    char home[PATH_MAX];
    task("first");
    for (; arguments[0] && getcwd(home, sizeof home); arguments += 2) {
        void *const plugin =
            rename(arguments[0], "plugin.so") == 0 ? dlopen("./plugin.so", RTLD_NOW) : NULL;
        if (!plugin || chdir("/") != 0)
            return 1;
        void *const function = dlsym(plugin, arguments[1]);
        __itt_task_begin_fn(domain, __itt_null, __itt_null, function);
        __itt_task_end(domain);
        printf("%p\n", function);
        if (dlclose(plugin) != 0 || chdir(home) != 0)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } corners[] = {{"early_handle", early_handle},
                   {"numbers", numbers},
                   {"scopes", scopes},
                   {"given_times", given_times},
                   {"jailed", jailed},
                   {"no_mappings", no_mappings},
                   {"late", late},
                   {"plugins", plugins}};

    for (size_t i = 0; argc > 1 && i < sizeof corners / sizeof *corners; i++) {
        if (strcmp(argv[1], corners[i].name) != 0)
            continue;
        domain = __itt_domain_create("app");
        return corners[i].run(argv + 2);
    }
    return 2;
}
