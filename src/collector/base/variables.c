#include "collector/base/variables.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/base/hash.h"
#include "segment/files.h"
#include "segment/ticks.h"
#include "util/parse.h"

enum { DEFAULT_MEMORY = 256 << 20, MIN_MEMORY = 256000, RLIMIT_DIVISOR = 16 };

struct collector_settings settings;

static bool copy_if_fits(char *into, size_t size, const char *value)
{
    const size_t length = strlen(value);
    if (length < size)
        memcpy(into, value, length + 1);
    return length < size;
}

/* The path is made absolute, because the target may change directory before it forks or exits. */
static bool parse_dir(const char *value)
{
    char dir[PATH_MAX - SEG_NAME_BYTES] = "";
    if (value[0] != '/' && !getcwd(dir, sizeof dir - 1))
        return false;
    size_t length = strlen(dir);
    if (length)
        dir[length++] = '/';
    return copy_if_fits(dir + length, sizeof dir - length, value) &&
           copy_if_fits(settings.dir, sizeof settings.dir, dir);
}

static bool parse_memory(const char *value)
{
    int64_t size;
    if (!parse_size(value, &size) || size < MIN_MEMORY)
        return false;
    settings.memory_bytes = (uint64_t)size;
    return true;
}

static bool parse_clock(const char *value)
{
    if (strcmp(value, "monotonic") == 0)
        settings.clock = SEG_CLOCK_MONOTONIC;
    else if (strcmp(value, "tsc") == 0 && HAVE_TSC)
        settings.clock = SEG_CLOCK_TSC;
    else
        return false;
    return true;
}

/* A label that is too long ends in a hash of its text, so that different labels stay apart. */
static bool parse_label(const char *value)
{
    const size_t length = strlen(value), room = sizeof settings.label - sizeof " [cut 12345678]";
    if (!copy_if_fits(settings.label, sizeof settings.label, value))
        snprintf(settings.label, sizeof settings.label, "%.*s [cut %08x]",
                 (int)text_cut(value, length, room), value, (uint32_t)hash_bytes(value, length));
    return true;
}

static bool parse_launcher(const char *value)
{
    char *rest;
    settings.launcher = strtoull(value, &rest, 16);
    return *rest == '\0';
}

/* If several variables give the process a label, the one that is last in this table wins. */
static const struct environment_variable {
    const char *name;
    bool (*parse)(const char *value);
    bool *flag; /* for a variable that is 0 or 1, in place of `parse` */
    char *list; /* likewise, for one that is copied as it is */
} variables[] = {
    {"ITT_TOP_DEBUG", .flag = &settings.debug},
    {"ITT_TOP_DIR", .parse = parse_dir},
    {"ITT_TOP_MEMORY", .parse = parse_memory},
    {"ITT_TOP_DOMAINS", .list = settings.domains},
    {"ITT_TOP_PAUSED", .flag = &settings.paused},
    {"ITT_TOP_LOCKS", .flag = &settings.locks},
    {"ITT_TOP_STANDBY", .flag = &settings.standby},
    {"ITT_TOP_PTRACE", .flag = &settings.allows_ptrace},
    {"ITT_TOP_CPU", .flag = &settings.reads_cpu},
    {"ITT_TOP_BY", .list = settings.keys},
    {"ITT_TOP_CLOCK", .parse = parse_clock},
    {SEG_LAUNCHER_VARIABLE, .parse = parse_launcher},
    {"SLURM_PROCID", .parse = parse_label},
    {"PMI_RANK", .parse = parse_label},
    {"PMIX_RANK", .parse = parse_label},
    {"OMPI_COMM_WORLD_RANK", .parse = parse_label},
    {"ITT_TOP_LABEL", .parse = parse_label},
};

/* What we map counts against the target's limit, so we take only a small share of that. */
static void cap_memory_by_rlimit(__rlimit_resource_t resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 &&
        limit.rlim_cur / RLIMIT_DIVISOR < settings.memory_bytes) {
        settings.memory_bytes = limit.rlim_cur / RLIMIT_DIVISOR;
        settings.memory_cause = WARNING_RESOURCE_LIMIT;
    }
}

static bool parse_variable(const struct environment_variable *variable, const char *value)
{
    if (variable->parse)
        return variable->parse(value);
    if (variable->list)
        return copy_if_fits(variable->list, SETTINGS_LIST_BYTES, value);
    if (strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
        return false;
    *variable->flag = value[0] == '1';
    return true;
}

void settings_read(void)
{
    settings.memory_bytes = DEFAULT_MEMORY;
    settings.memory_cause = WARNING_MEMORY_LIMIT;
    settings.reads_cpu = true;
    settings.clock = tsc_is_trusted() ? SEG_CLOCK_TSC : SEG_CLOCK_MONOTONIC;
    copy_if_fits(settings.dir, sizeof settings.dir, SEG_DEFAULT_DIR);

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *const value = secure_getenv(variables[i].name);
        if (!value || !*value || parse_variable(&variables[i], value))
            continue;
        const size_t used = strlen(settings.bad_names);
        snprintf(settings.bad_names + used, sizeof settings.bad_names - used, "%s%s",
                 used ? ", " : "", variables[i].name);
        settings.bad_count++;
        debug_print("bad value of %s; using the default", variables[i].name);
    }
    cap_memory_by_rlimit(RLIMIT_AS);
    cap_memory_by_rlimit(RLIMIT_DATA);
}

bool settings_hide_domain(const char *domain)
{
    bool selective = false, selected = false;
    char globs[sizeof settings.domains];
    char *rest = globs;

    memcpy(globs, settings.domains, strlen(settings.domains) + 1);
    for (const char *glob; (glob = strsep(&rest, ","));) {
        glob += strspn(glob, " ");
        if (glob[0] == '!' && glob_matches(glob + 1, domain))
            return true;
        if (glob[0] != '!' && glob[0] != '\0') {
            selective = true;
            selected |= glob_matches(glob, domain);
        }
    }
    return selective && !selected;
}

bool settings_group_by(const char *key)
{
    for (const char *rest = settings.keys; *rest;) {
        const size_t length = strcspn(rest, ",");
        if (strncmp(rest, key, length) == 0 && !key[length])
            return true;
        rest += length + strspn(rest + length, ", ");
    }
    return !settings.keys[0];
}

void debug_print(const char *format, ...)
{
    if (!settings.debug)
        return;
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "itt-top collector: %s\n", line);
}
