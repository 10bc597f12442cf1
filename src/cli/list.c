/* itt-top list and itt-top clean: what is in the directory. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "cli/source.h"
#include "segment/files.h"
#include "util/text.h"

static void list_process(void *context, const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    size_t *const listed = context;
    const uint64_t tasks = update_ended_count(update);

    if (!(*listed)++)
        printf("%8s  %-10s  %11s  %7s  %7s  %6s  %s\n", "PID", "STATE", "TIME", "THREADS", "TASKS",
               "OPEN", "COMMAND");
    char *const command = identity_command(update->identity);
    const char *const label = update->identity->label;
    char *const labelled =
        xprintf("%s%s%s%s", *label ? "[" : "", label, *label ? "] " : "", command);
    char *const printable = text_printable(labelled);
    printf("%8d  %-10s  %11s  %7zu  %7s  %6zu  %s\n", update->identity->pid,
           process_state_name(snapshot->state),
           format_uptime(snapshot->until_ns - update->identity->begin_ns).text,
           snapshot->threads.count, format_count(tasks).text, snapshot->open.count, printable);
    free(printable);
    free(labelled);
    free(command);
}

int command_list(const struct options *options)
{
    struct options everything = *options;
    struct source source;
    size_t listed = 0;

    everything.all = true;
    struct catalog catalog = {0};
    int status = source_open(&source, &everything, &catalog, 0);
    if (!status)
        status = source_start(&source, (struct sink){.update = list_process, .context = &listed},
                              OUTPUT_AS_IS);
    if (!status && !listed)
        complain("no instrumented processes in %s; start one with 'itt-top exec -- COMMAND'",
                 options->dir);
    status = source_close(&source, status, false);
    catalog_free(&catalog);
    return status;
}

struct cleaning {
    const struct options *options;
    size_t count;
    bool failed;
};

static void clean_file(int dir_fd, const char *name, uint64_t size, void *context)
{
    struct cleaning *const cleaning = context;
    if (!cleaning->options->dry_run && unlinkat(dir_fd, name, 0) != 0 && errno != ENOENT) {
        complain("cannot remove %s/%s: %s", cleaning->options->dir, name, strerror(errno));
        cleaning->failed = true;
        return;
    }
    printf("%s %s (%s)\n", cleaning->options->dry_run ? "would remove" : "removed", name,
           format_bytes(size).text);
    cleaning->count++;
}

int command_clean(const struct options *options)
{
    if (access(options->dir, R_OK | X_OK) != 0) {
        complain("cannot read %s: %s", options->dir, strerror(errno));
        return EXIT_FAILURE;
    }
    struct cleaning cleaning = {.options = options};
    seg_sweep(options->dir, &(struct seg_sweep){.look_at = UINT_MAX,
                                                .any_user = geteuid() == 0,
                                                .remove = clean_file,
                                                .context = &cleaning});
    if (!cleaning.count && !cleaning.failed)
        puts("nothing to remove");
    return cleaning.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
