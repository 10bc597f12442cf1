#include "cli/setup.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "stub/handshake.h"
#include "util/complain.h"
#include "util/proc_maps.h"

#define JIT_VARIABLE "INTEL_JIT_PROFILER64"
#define TERMINFO_VARIABLE "TERMINFO_DIRS"

enum { MIN_FREE_BYTES = 128 << 10 };

/* Reads the maps, since /proc/self/exe names the loader when a user runs that by hand. */
static char *own_folder(void)
{
    FILE *const maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return NULL;
    const uintptr_t address = (uintptr_t)own_folder;
    char *folder = NULL;
    for (struct maps_entry entry = {0}; maps_next(maps, &entry);)
        if (!folder && entry.start <= address && address < entry.end)
            folder = xprintf("%.*s", (int)(strrchr(entry.path, '/') - entry.path), entry.path);
    fclose(maps);
    return folder;
}

/* The search is relative to the executable, so that an installed tree can be moved. */
static char *find_from(const char *bin_dir, const char *file)
{
    static const char *const folders[] = {".", PKGLIB_FROM_BIN};
    char *found = NULL;
    for (size_t i = 0; i < LENGTH(folders) && !found; i++) {
        char *const path = xprintf("%s/%s/%s", bin_dir, folders[i], file);
        found = access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
        free(path);
    }
    return found;
}

char *setup_find_file(const char *file)
{
    char *const bin_dir = own_folder();
    if (!bin_dir) {
        complain("cannot tell where itt-top is: /proc/self/maps: %s", strerror(errno));
        return NULL;
    }
    char *const found = find_from(bin_dir, file);
    if (!found)
        complain("cannot find %s in %s/%s; reinstall itt-top", file, bin_dir, PKGLIB_FROM_BIN);
    free(bin_dir);
    return found;
}

char *setup_add_terminfo(void)
{
    const char *const old = getenv(TERMINFO_VARIABLE);
    char *const saved = old ? xstrcopy(old) : NULL;
    char *const bin_dir = own_folder();
    char *const bundled = bin_dir ? find_from(bin_dir, "bundled/terminfo") : NULL;
    if (bundled) {
        char *const folders = xprintf("%s%s/etc/terminfo:/lib/terminfo:/usr/share/terminfo:%s",
                                      saved ? saved : "", saved ? ":" : "", bundled);
        setenv(TERMINFO_VARIABLE, folders, 1);
        free(folders);
    }
    free(bundled);
    free(bin_dir);
    return saved;
}

void setup_restore_terminfo(char *saved)
{
    if (saved)
        setenv(TERMINFO_VARIABLE, saved, 1);
    else
        unsetenv(TERMINFO_VARIABLE);
    free(saved);
}

const char *setup_other_tool(const char *variable)
{
    const char *const tool = getenv(variable);
    return tool && *tool && strcmp(basename(tool), COLLECTOR_FILE) != 0 ? tool : NULL;
}

strings setup_variables(const struct options *options)
{
    strings variables = {0};
    char *const collector = setup_find_file(COLLECTOR_FILE);
    if (!collector)
        return variables;
    vec_push(&variables, xprintf("%s=%s", ITT_LIBRARY_VARIABLE, collector));

    if (options->dir_given) {
        /* The target may start elsewhere, so even a directory that is missing is made absolute. */
        char *const real = realpath(options->dir, NULL);
        char *const base = real || options->dir[0] == '/' ? NULL : get_current_dir_name();
        vec_push(&variables, xprintf("ITT_TOP_DIR=%s%s%s", base ? base : "", base ? "/" : "",
                                     real ? real : options->dir));
        free(base);
        free(real);
    }
    if (options->locks)
        vec_push(&variables, xstrcopy("ITT_TOP_LOCKS=1"));
    if (options->standby)
        vec_push(&variables, xstrcopy("ITT_TOP_STANDBY=1"));
    else if (getenv("ITT_TOP_STANDBY"))
        vec_push(&variables, xstrcopy("ITT_TOP_STANDBY=0"));
    if (options->allow_ptrace)
        vec_push(&variables, xstrcopy("ITT_TOP_PTRACE=1"));

    if (!setup_other_tool(JIT_VARIABLE))
        vec_push(&variables, xprintf(JIT_VARIABLE "=%s", collector));
    if (!setup_other_tool(NVTX_LIBRARY_VARIABLE))
        vec_push(&variables, xprintf(NVTX_LIBRARY_VARIABLE "=%s", collector));
    free(collector);
    return variables;
}

char *setup_check_dir(const char *dir)
{
    struct stat status;
    struct statvfs system;
    if (stat(dir, &status) != 0 || statvfs(dir, &system) != 0)
        return xstrcopy(strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return xstrcopy(strerror(ENOTDIR));
    if (access(dir, W_OK | X_OK) != 0)
        return xstrcopy(strerror(errno));
    if (system.f_blocks && system.f_bavail * system.f_frsize < MIN_FREE_BYTES)
        return xprintf("no room, only %s free",
                       format_bytes(system.f_bavail * system.f_frsize).text);
    return NULL;
}

int setup_report_exec_error(const char *program, int cause)
{
    complain("cannot run %s: %s", program, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
