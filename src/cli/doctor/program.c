#include "cli/doctor/program.h"

#include <errno.h>
#include <unistd.h>

#include "cli/doctor/executable.h"
#include "cli/doctor/loading.h"
#include "stub/handshake.h"
#include "util/text.h"
#include "util/vec.h"

/* As many as the kernel follows, and one more for env. */
enum { MAX_INTERPRETERS = 5 };

/* What a program's files say. All are allocated, or null. */
struct findings {
    char *subject;  /* "./a.py is run by /usr/bin/python3, which", or just "./a.out" */
    char *obstacle; /* to loading the collector */
    char *holder;   /* the file that has ITT */
    bool is_script;
};

static struct findings inspect(const char *word, const char *path)
{
    struct findings findings = {0};
    char *program = xstrcopy(path);
    for (int depth = 0; depth < MAX_INTERPRETERS; depth++) {
        char *const name = executable_interpreter(program);
        if (!name)
            break;
        free(program);
        program = executable_find(name);
        if (program)
            free(name);
        else
            program = name;
        findings.is_script = true;
    }
    findings.subject =
        findings.is_script ? xprintf("%s is run by %s, which", word, program) : xstrcopy(word);
    findings.obstacle = loading_obstacle(program, true);
    findings.holder = findings.obstacle ? NULL : executable_find_itt(program);
    free(program);
    return findings;
}

static void findings_free(struct findings *findings)
{
    free(findings->subject);
    free(findings->obstacle);
    free(findings->holder);
}

/* These start a program without our variables: by a policy of their own, or through a server. */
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

static char *explain_dropped_environment(const char *wrapper)
{
    return xprintf("%s does not pass on %s, so what it starts loads no "
                   "collector. Put itt-top after it, as in '%s ... itt-top -- PROGRAM'; or use "
                   "'itt-top exec -- PROGRAM' there, and watch from outside with -p",
                   wrapper, ITT_LIBRARY_VARIABLE, wrapper);
}

struct diagnosis doctor_examine_program(const char *word)
{
    char *const program = executable_find(word);
    if (!program && access(word, R_OK) != 0)
        return diagnosis_fault(
            xprintf("%s is neither a process id nor a program: %s", word, strerror(errno)));

    struct findings findings = inspect(word, program ? program : word);
    char *const quoted = text_shell_quote(word);
    struct diagnosis diagnosis;
    if (findings.obstacle)
        diagnosis = diagnosis_fault(xprintf("%s %s", findings.subject, findings.obstacle));
    else if (findings.holder)
        diagnosis = diagnosis_well(xprintf("%s has ITT, in %s; run it with 'itt-top -- %s'",
                                           findings.subject, findings.holder, quoted));
    else if (findings.is_script)
        diagnosis = diagnosis_fault(
            xprintf("%s has no ITT itself. The modules that the script loads, or the programs that "
                    "it starts, may have; ask about those, or try 'itt-top -- %s'",
                    findings.subject, quoted));
    else
        diagnosis = diagnosis_fault(xprintf(
            "%s has no ITT in the program or the libraries that it links. " NO_ITT_ADVICE, word));
    findings_free(&findings);
    free(quoted);
    free(program);
    return diagnosis;
}

/* Null if this word of the command explains nothing. */
static char *explain_word(char *const *argv, const char *dir)
{
    char *const program = executable_find(argv[0]);
    if (!program)
        return NULL;

    char *message = NULL;
    struct findings findings = inspect(argv[0], program);
    if (drops_environment(argv))
        message = explain_dropped_environment(argv[0]);
    else if (findings.obstacle)
        message = xprintf("%s %s", findings.subject, findings.obstacle);
    else if (findings.holder)
        message = xprintf("%s made no ITT call that reached us, though %s has ITT. It may not have "
                          "run that code, have tracing off, or be unable to write to %s; "
                          "ITT_TOP_DEBUG=1 shows whether the collector loads",
                          argv[0], findings.holder, dir);
    findings_free(&findings);
    free(program);
    return message;
}

char *doctor_explain_silence(char *const *argv, const char *dir)
{
    /* The program that matters may come after wrappers, such as `nice` or `taskset 1`. */
    enum { MAX_WORDS = 12 };
    for (int i = 0; i < MAX_WORDS && argv[i]; i++) {
        char *const message = explain_word(argv + i, dir);
        if (message)
            return message;
    }
    return xprintf("%s made no ITT call; there is no ITT in the program or the libraries that it "
                   "links. " NO_ITT_ADVICE
                   ". If it starts other programs, it must pass %s on to them",
                   argv[0], ITT_LIBRARY_VARIABLE);
}
