/* itt-top list: prints a line for each process that has a segment, dead or alive. */
#include "cli/sources/source.h"
#include "export/textout.h"
#include "util/complain.h"

static void list_process(void *context, const struct update *update)
{
    const struct snapshot *const snapshot = &update->snapshot;
    size_t *const listed = context;
    const uint64_t tasks = update_ended_count(update);
    const bool is_in_standby =
        snapshot->state == PROCESS_ALIVE && snapshot->collection == COLLECTION_STANDBY;

    if (!(*listed)++)
        printf("%8s  %-10s  %11s  %7s  %7s  %6s  %s\n", "PID", "STATE", "TIME", "THREADS", "TASKS",
               "OPEN", "COMMAND");
    printf("%8d  %-10s  %11s  %7zu  %7s  %6zu  ", update->identity->pid,
           is_in_standby ? collection_name(COLLECTION_STANDBY)
                         : process_state_name(snapshot->state),
           format_uptime(snapshot->until_ns - update->identity->begin_ns).text,
           snapshot->threads.count, format_count(tasks).text, snapshot->open.count);
    /* The label is ITT_TOP_LABEL, or the MPI or Slurm rank. */
    if (update->identity->label[0])
        textout_print(stdout, "[%s] ", update->identity->label);
    textout_print_and_free(stdout, identity_command(update->identity));
    putchar('\n');
}

int command_list(const struct options *options)
{
    struct source source;
    size_t listed = 0;
    struct catalog catalog = {0};
    int status = source_open(&source, options, &catalog, 0);
    if (!status)
        status = source_start(&source, (struct sink){.update = list_process, .context = &listed},
                              OUTPUT_AS_IS);
    if (!status && !listed)
        complain("no instrumented processes in %s; start one with 'itt-top exec -- COMMAND'",
                 options->dir);
    status = source_close(&source, status);
    catalog_free(&catalog);
    return status;
}
