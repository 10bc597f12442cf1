/* itt-top doctor: examines a process, a program, or with neither the set-up. */
#include "cli/doctor/process.h"
#include "cli/doctor/program.h"
#include "cli/setup.h"
#include "reader/watcher.h"
#include "util/text.h"

/* Frees the message. */
static bool tell(struct diagnosis diagnosis)
{
    char *const printable = text_printable(diagnosis.message);
    printf("%s: %s.\n", diagnosis.is_well ? "ok" : "problem", printable);
    free(printable);
    free(diagnosis.message);
    return diagnosis.is_well;
}

static void tell_update(void *is_well, const struct update *update)
{
    *(bool *)is_well &= tell(doctor_examine_update(update));
}

static void tell_problem(void *is_well, const struct problem *problem)
{
    *(bool *)is_well &= tell(diagnosis_fault(xstrcopy(problem->message)));
}

static bool examine_setup(const struct options *options)
{
    char *const collector = setup_find(COLLECTOR_FILE);
    char *const problem = setup_dir_problem(options->dir);
    bool is_well = collector && tell(diagnosis_well(xprintf("the collector is %s", collector)));
    is_well &= tell(problem ? diagnosis_fault(xprintf(
                                  "segments cannot be made in %s: %s; fix that, or set ITT_TOP_DIR",
                                  options->dir, problem))
                            : diagnosis_well(xprintf("segments can be made in %s", options->dir)));
    free(problem);
    free(collector);

    struct watcher watcher;
    struct catalog catalog = {0};
    watcher_open(&watcher, &(struct watch){.dir = options->dir, .catalog = &catalog});
    watcher_poll(&watcher, &(struct sink){tell_update, sink_ignore_moment, &is_well,
                                          .problem = tell_problem});
    if (!watcher.seen)
        puts("No instrumented process is running. Start one with 'itt-top -- COMMAND', or ask "
             "about one\nthat should be with 'itt-top doctor PID'.");
    watcher_close(&watcher);
    catalog_free(&catalog);
    return is_well;
}

int command_doctor(const struct options *options)
{
    if (!options->operand_count)
        return examine_setup(options) ? EXIT_SUCCESS : EXIT_FAILURE;

    const char *const word = options->operands[0];
    const bool is_pid = *word && !word[strspn(word, "0123456789")] && strlen(word) < 10;
    return tell(is_pid ? doctor_examine_process((pid_t)strtol(word, NULL, 10), options->dir)
                       : doctor_examine_program(word))
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
