/*
 * Diagnoses a program from its files, without running it: whether it can load the collector, and
 * whether it has ITT or NVTX. Also explains why a launched program made no segment.
 */
#include <errno.h>
#include <unistd.h>

#include "cli/doctor/diagnosis.h"
#include "cli/doctor/executable.h"
#include "cli/setup.h"
#include "stub/handshake.h"
#include "util/text.h"

/* The kernel follows four script interpreters, and env may add one. */
enum { MAX_INTERPRETERS = 5 };

/* What a program's files say. The strings are allocated, or null. */
struct program_info {
    char *description; /* "./a.py is run by /usr/bin/python3, which", or just "./a.out". */
    char *obstacle;    /* Why the program cannot load the collector. */
    char *marked_file; /* The first file that uses `api`. */
    const struct task_api *api;
    bool is_script;
};

static char *glibc_obstacle(const char *program)
{
    char *const collector = setup_find_file(COLLECTOR_FILE);
    char *const libc = executable_find_libc(program);
    char *const obstacle = collector ? executable_glibc_obstacle(collector, libc) : NULL;
    free(libc);
    free(collector);
    return obstacle;
}

/* itt-top sets ITT's variable in any case, but not NVTX's if that names another tool. */
static char *other_tool_obstacle(const struct task_api *api)
{
    const char *const tool = setup_other_tool(NVTX_LIBRARY_VARIABLE);
    if (!tool || strcmp(api->variable, NVTX_LIBRARY_VARIABLE) != 0)
        return NULL;
    return xprintf("has NVTX, but %s gives its ranges to another tool, %s; unset that variable",
                   api->variable, tool);
}

static struct program_info inspect(const char *word, const char *path)
{
    struct program_info info = {0};
    char *program = xstrcopy(path);
    for (int depth = 0; depth < MAX_INTERPRETERS; depth++) {
        char *const name = executable_interpreter(program);
        if (!name)
            break;
        free(program);
        program = executable_find(name);
        program = program ? program : xstrcopy(name);
        free(name);
        info.is_script = true;
    }
    info.description =
        info.is_script ? xprintf("%s is run by %s, which", word, program) : xstrcopy(word);
    info.obstacle = executable_obstacle(program, true);
    if (!info.obstacle)
        info.obstacle = glibc_obstacle(program);
    for (int i = 0; i < TASK_APIS && !info.obstacle && !info.marked_file; i++) {
        info.api = &task_apis[i];
        info.marked_file = executable_find_user(program, info.api);
        info.obstacle = info.marked_file ? other_tool_obstacle(info.api) : NULL;
    }
    free(program);
    return info;
}

static void program_info_free(struct program_info *info)
{
    free(info->description);
    free(info->obstacle);
    free(info->marked_file);
}

/* Whether this is a wrapper that starts a program without the collector's variables. */
static bool drops_environment(char *const *argv)
{
    static const char *const names[] = {"sudo",        "doas",      "pkexec",  "run0",
                                        "systemd-run", "systemctl", "service", "ssh",
                                        "docker",      "podman",    "kubectl"};
    const char *const name = basename(argv[0]);
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;

    const bool is_env = strcmp(name, "env") == 0;
    if (!is_env && strcmp(name, "su") != 0 && strcmp(name, "runuser") != 0)
        return false;
    for (char *const *word = argv + 1; *word; word++) {
        if (strcmp(*word, "-") == 0 || strcmp(*word, is_env ? "-i" : "-l") == 0 ||
            strcmp(*word, is_env ? "--ignore-environment" : "--login") == 0 ||
            (is_env && strstr(*word, ITT_LIBRARY_VARIABLE)))
            return true;
    }
    return false;
}

struct diagnosis doctor_examine_program(const char *word)
{
    char *const program = executable_find(word);
    if (!program && access(word, R_OK) != 0)
        return DIAGNOSIS(FAULT, "%s is neither a process id nor a program: %s", word,
                         strerror(errno));

    struct program_info info = inspect(word, program ? program : word);
    char *const quoted = text_shell_quote(word);
    struct diagnosis diagnosis;
    if (info.obstacle)
        diagnosis = DIAGNOSIS(FAULT, "%s %s", info.description, info.obstacle);
    else if (info.marked_file)
        diagnosis = DIAGNOSIS(OK, "%s has %s, in %s; run it with 'itt-top -- %s'", info.description,
                              info.api->name, info.marked_file, quoted);
    else if (info.is_script)
        diagnosis = DIAGNOSIS(
            FAULT,
            "%s has no ITT itself, nor NVTX. The modules that the script loads, "
            "or the programs that it starts, may have; ask about those, or try 'itt-top -- %s'",
            info.description, quoted);
    else
        diagnosis = DIAGNOSIS(
            FAULT,
            "%s has no ITT in the program or the libraries that it links, nor NVTX. " NO_ITT_ADVICE,
            word);
    program_info_free(&info);
    free(quoted);
    free(program);
    return diagnosis;
}

/* Returns null if the first word of `argv` explains nothing. */
static char *explain_program(char *const *argv, const char *dir)
{
    char *const program = executable_find(argv[0]);
    if (!program)
        return NULL;

    char *message = NULL;
    struct program_info info = inspect(argv[0], program);
    if (drops_environment(argv))
        message = xprintf("%s does not pass on %s, so what it starts loads no collector. Put "
                          "itt-top after it, as in '%s ... itt-top -- PROGRAM'; or use 'itt-top "
                          "exec -- PROGRAM' there, and watch from outside with -p",
                          argv[0], ITT_LIBRARY_VARIABLE, argv[0]);
    else if (info.obstacle)
        message = xprintf("%s %s", info.description, info.obstacle);
    else if (info.marked_file)
        message = xprintf("%s made no %s call that reached us, though %s has %s. It may not have "
                          "run that code, have tracing off, or be unable to write to %s; "
                          "ITT_TOP_DEBUG=1 shows whether the collector loads",
                          argv[0], info.api->name, info.marked_file, info.api->name, dir);
    program_info_free(&info);
    free(program);
    return message;
}

char *doctor_explain_no_segment(char *const *argv, const char *dir)
{
    /* The program that matters may come after wrappers, such as `nice` or `taskset 1`. */
    enum { MAX_WORDS = 12 };
    for (int i = 0; i < MAX_WORDS && argv[i]; i++) {
        char *const message = explain_program(argv + i, dir);
        if (message)
            return message;
    }
    return xprintf("%s made no ITT call; there is no ITT in the program or the libraries that it "
                   "links, nor NVTX. " NO_ITT_ADVICE
                   ". If it starts other programs, it must pass %s on to them",
                   argv[0], ITT_LIBRARY_VARIABLE);
}
