/* itt-top doctor: examines a process or a program, or with no operand the installation. */
#include <limits.h>

#include "cli/doctor/diagnosis.h"
#include "cli/setup.h"
#include "export/textout.h"

/* Frees the message. Returns whether all is well. */
static bool print_diagnosis(struct diagnosis diagnosis)
{
    textout_line(stdout, "%s: %s.", diagnosis.status == DIAGNOSIS_OK ? "ok" : "problem",
                 diagnosis.message);
    free(diagnosis.message);
    return diagnosis.status == DIAGNOSIS_OK;
}

static void print_update(void *is_ok, const struct update *update)
{
    *(bool *)is_ok &= print_diagnosis(doctor_examine_update(update));
}

static void print_problem(void *is_ok, const struct problem *problem)
{
    *(bool *)is_ok &= print_diagnosis(DIAGNOSIS(FAULT, "%s", problem->message));
}

static bool examine_setup(const struct options *options)
{
    char *const collector = setup_find_file(COLLECTOR_FILE);
    char *const error = setup_check_dir(options->dir);
    bool is_ok = collector && print_diagnosis(DIAGNOSIS(OK, "the collector is %s", collector));
    is_ok &= print_diagnosis(
        error ? DIAGNOSIS(FAULT, "segments cannot be made in %s: %s; fix that, or set ITT_TOP_DIR",
                          options->dir, error)
              : DIAGNOSIS(OK, "segments can be made in %s", options->dir));
    free(error);
    free(collector);

    const struct sink sink = {print_update, sink_ignore_moment, &is_ok, .problem = print_problem};
    if (!doctor_poll((pids){0}, options->dir, &sink))
        puts("No instrumented process is running. Start one with 'itt-top -- COMMAND', or ask "
             "about one\nthat should be with 'itt-top doctor PID'.");
    return is_ok;
}

int command_doctor(const struct options *options)
{
    if (!options->operand_count)
        return examine_setup(options) ? EXIT_SUCCESS : EXIT_FAILURE;

    const char *const word = options->operands[0];
    const pid_t pid = (pid_t)options_parse_count(word, INT_MAX);
    const struct diagnosis diagnosis =
        pid ? doctor_examine_process(pid, options->dir) : doctor_examine_program(word);
    return print_diagnosis(diagnosis) ? EXIT_SUCCESS : EXIT_FAILURE;
}
