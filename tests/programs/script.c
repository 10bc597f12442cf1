/*
 * Makes the ITT calls that it is told to, from its arguments or else from standard input. It is
 * built with our stub, and with Intel's static part.
 *
 * Commands are separated by ";" or a line's end, and words by spaces. In a word, %XX is a byte, and
 * "-" is null. An id is a number, zero for null. A clock is a number, zero for the null clock.
 *
 *   @N COMMAND        on thread N, which starts on first use; "join N" ends it
 *   await_sleep N     waits until thread N is blocked, rather than still waiting for a CPU
 *   N* A, B, ...      repeats; in those, "#" in a word becomes the number of the round
 *   fork ... exit     a child carries out what is between, and the parent waits for it
 */
#include <ittnotify.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 10, THREADS = 80, CLOCKS = 4 };

struct call {
    char *words[MAX_WORDS];
};

static __itt_clock_info clock_infos[CLOCKS];
static __itt_clock_domain *clocks[CLOCKS];
static bool skipping_child;

static struct worker {
    pthread_t thread;
    pid_t tid;
    sem_t wake, done;
    char *command; /* null ends the thread */
    bool started;
} workers[THREADS];

/* Made before the collector loads, if the static part is Intel's. */
static __itt_counter early_counter;

#define WORD(n) (call->words[n])
#define NUMBER(n) (WORD(n) ? strtoull(WORD(n), NULL, 10) : 0)
#define ID(n) id_of(NUMBER(n))
#define NAME(n) (WORD(n) ? __itt_string_handle_create(WORD(n)) : NULL)
#define CLOCK(n) clocks[NUMBER(n) % CLOCKS]
#define ALL_BUT_LAST(n) (WORD(n) ? (int)strlen(WORD(n)) - 1 : 0)
#define IS(name) (strcmp(WORD(0), name) == 0)

static __attribute__((noinline)) int a_static_function(void)
{
    return getpid();
}

/* The top quarter of the number goes to the word that __itt_id_make leaves zero. */
static __itt_id id_of(unsigned long long number)
{
    __itt_id id = __itt_id_make(NULL, number << 16 >> 16);
    id.d3 = number >> 48;
    return id;
}

static void describe_clock(__itt_clock_info *info, void *data)
{
    *info = *(const __itt_clock_info *)data;
}

static bool do_task(const struct call *call, __itt_domain *domain)
{
    void *const function =
        WORD(2) && strcmp(WORD(2), "libc") == 0 ? (void *)qsort : (void *)a_static_function;

    if (IS("begin")) /* DOMAIN NAME [ID [PARENT]] */
        __itt_task_begin(domain, ID(3), ID(4), NAME(2));
    else if (IS("end"))
        __itt_task_end(domain);
    else if (IS("begin_fn")) /* DOMAIN own|libc */
        __itt_task_begin_fn(domain, __itt_null, __itt_null, function);
    else if (IS("begin_ex")) /* DOMAIN NAME CLOCK TIME [ID [PARENT]] */
        __itt_task_begin_ex(domain, CLOCK(3), NUMBER(4), ID(5), ID(6), NAME(2));
    else if (IS("begin_fn_ex")) /* DOMAIN own|libc CLOCK TIME */
        __itt_task_begin_fn_ex(domain, CLOCK(3), NUMBER(4), __itt_null, __itt_null, function);
    else if (IS("end_ex")) /* DOMAIN CLOCK TIME */
        __itt_task_end_ex(domain, CLOCK(2), NUMBER(3));
    else if (IS("open")) /* DOMAIN NAME ID [PARENT] */
        __itt_task_begin_overlapped(domain, ID(3), ID(4), NAME(2));
    else if (IS("close")) /* DOMAIN ID */
        __itt_task_end_overlapped(domain, ID(2));
    else if (IS("open_ex")) /* DOMAIN NAME ID CLOCK TIME */
        __itt_task_begin_overlapped_ex(domain, CLOCK(4), NUMBER(5), ID(3), __itt_null, NAME(2));
    else if (IS("close_ex")) /* DOMAIN ID CLOCK TIME */
        __itt_task_end_overlapped_ex(domain, CLOCK(3), NUMBER(4), ID(2));
    else
        return false;
    return true;
}

static bool do_other_kind(const struct call *call, __itt_domain *domain)
{
    __itt_id id = ID(2);
    if (IS("region")) /* DOMAIN NAME ID */
        __itt_region_begin(domain, ID(3), __itt_null, NAME(2));
    else if (IS("region_end"))
        __itt_region_end(domain, id);
    else if (IS("frame")) /* DOMAIN [ID] */
        __itt_frame_begin_v3(domain, WORD(2) ? &id : NULL);
    else if (IS("frame_end"))
        __itt_frame_end_v3(domain, WORD(2) ? &id : NULL);
    else if (IS("frame_submit")) /* DOMAIN TICKS_AGO */
        __itt_frame_submit_v3(domain, NULL, __itt_get_timestamp() - NUMBER(2),
                              __itt_timestamp_none);
    else if (IS("marker"))
        __itt_marker(domain, __itt_null, NAME(2), __itt_scope_track);
    else if (IS("marker_ex")) /* DOMAIN NAME CLOCK TIME */
        __itt_marker_ex(domain, CLOCK(3), NUMBER(4), __itt_null, NAME(2), __itt_scope_global);
    else if (IS("switch")) /* DOMAIN 0|1 */
        domain->flags = (int)NUMBER(2);
    else
        return false;
    return true;
}

static bool do_metadata(const struct call *call, __itt_domain *domain)
{
    int numbers[] = {-3, 4};
    if (IS("note")) /* DOMAIN KEY TEXT [ID] */
        __itt_metadata_str_add(domain, ID(4), NAME(2), WORD(3), 0);
    else if (IS("numbers")) /* DOMAIN KEY */
        __itt_metadata_add(domain, __itt_null, NAME(2), __itt_metadata_s32, 2, numbers);
    else if (IS("format")) /* DOMAIN FORMAT, which gets a string, an int and a double */
        __itt_formatted_metadata_add(domain, NAME(2), "text", -42, 2.5);
    else if (IS("format_open")) /* DOMAIN FORMAT ID */
        __itt_formatted_metadata_add_overlapped(domain, ID(3), NAME(2), "text", -42, 2.5);
    else
        return false;
    return true;
}

static void set_counter(const struct call *call, __itt_domain *domain)
{
    const __itt_metadata_type type = (__itt_metadata_type)NUMBER(3);
    const double real = strtod(WORD(4), NULL);
    union {
        long long integer; /* which on a little-endian machine is also every narrower one */
        float single;
        double real;
    } value = {strtoll(WORD(4), NULL, 10)};

    if (type == __itt_metadata_float)
        value.single = (float)real;
    if (type == __itt_metadata_double)
        value.real = real;
    if (IS("set"))
        __itt_counter_set_value(__itt_counter_create_typed(WORD(2), WORD(1), type), &value);
    else if (IS("set_ex"))
        __itt_counter_set_value_ex(__itt_counter_create_typed(WORD(2), WORD(1), type), NULL, 0,
                                   &value);
    else
        __itt_counter_set_value_v3(__itt_counter_create_v3(domain, WORD(2), type), &value);
}

/* Without an amount, they use the forms that count by one. */
static bool do_counter(const struct call *call, __itt_domain *domain)
{
    if (IS("set") || IS("set_ex") || IS("set_v3")) /* DOMAIN NAME TYPE VALUE */
        set_counter(call, domain);
    else if (IS("inc") && WORD(3)) /* DOMAIN NAME [AMOUNT] */
        __itt_counter_inc_delta(__itt_counter_create(WORD(2), WORD(1)), NUMBER(3));
    else if (IS("inc"))
        __itt_counter_inc(__itt_counter_create(WORD(2), WORD(1)));
    else if (IS("dec") && WORD(3))
        __itt_counter_dec_delta(__itt_counter_create(WORD(2), WORD(1)), NUMBER(3));
    else if (IS("dec"))
        __itt_counter_dec(__itt_counter_create(WORD(2), WORD(1)));
    else if (IS("inc_v3") && WORD(3))
        __itt_counter_inc_delta_v3(domain, NAME(2), NUMBER(3));
    else if (IS("inc_v3"))
        __itt_counter_inc_v3(domain, NAME(2));
    else if (IS("dec_v3") && WORD(3))
        __itt_counter_dec_delta_v3(domain, NAME(2), NUMBER(3));
    else if (IS("dec_v3"))
        __itt_counter_dec_v3(domain, NAME(2));
    else
        return false;
    return true;
}

static void set_clock(const struct call *call)
{
    __itt_clock_info *const info = &clock_infos[NUMBER(1) % CLOCKS];
    *info = (__itt_clock_info){NUMBER(2), NUMBER(3)};
    if (!CLOCK(1))
        CLOCK(1) = __itt_clock_domain_create(describe_clock, info);
}

static bool do_control(const struct call *call)
{
    if (IS("clock")) /* CLOCK HZ BASE; again, it says what the next reset will find */
        set_clock(call);
    else if (IS("reset"))
        __itt_clock_domain_reset();
    else if (IS("name"))
        __itt_thread_set_name(WORD(1));
    else if (IS("ignore"))
        __itt_thread_ignore();
    else if (IS("pause") && WORD(1)) /* [SCOPE] */
        __itt_pause_scoped((__itt_collection_scope)NUMBER(1));
    else if (IS("pause"))
        __itt_pause();
    else if (IS("resume") && WORD(1))
        __itt_resume_scoped((__itt_collection_scope)NUMBER(1));
    else if (IS("resume"))
        __itt_resume();
    else if (IS("detach"))
        __itt_detach();
    else if (IS("event")) /* NAME, of which the last letter is left out */
        __itt_event_start(__itt_event_create(WORD(1), ALL_BUT_LAST(1)));
    else if (IS("event_end"))
        __itt_event_end(__itt_event_create(WORD(1), ALL_BUT_LAST(1)));
    else if (IS("inc_early"))
        __itt_counter_inc(early_counter);
    else
        return false;
    return true;
}

static void tell_worker(struct worker *worker, char *command)
{
    worker->command = command;
    sem_post(&worker->wake);
    if (!command)
        worker->started = pthread_join(worker->thread, NULL) != 0;
    else
        while (sem_wait(&worker->done) != 0)
            continue;
}

static bool is_asleep(const struct worker *worker)
{
    char path[64], state = '?';
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", worker->tid);
    FILE *const file = fopen(path, "r");
    if (!file || fscanf(file, "%*[^)]) %c", &state) != 1)
        abort();
    fclose(file);
    return state == 'S';
}

static bool do_process(const struct call *call)
{
    if (IS("say")) {
        puts(WORD(1));
        fflush(stdout);
    } else if (IS("sleep")) { /* MILLISECONDS */
        usleep((useconds_t)NUMBER(1) * 1000);
    } else if (IS("await_sleep")) {
        while (!is_asleep(&workers[NUMBER(1) % THREADS]))
            usleep(100);
    } else if (IS("join")) {
        tell_worker(&workers[NUMBER(1) % THREADS], NULL);
    } else if (IS("fork")) {
        const pid_t child = fork();
        skipping_child = child > 0 && waitpid(child, NULL, 0) == child;
    } else if (IS("exit")) { /* [STATUS]; a status above 255 leaves without exit handlers */
        (NUMBER(1) > 255 ? _exit : exit)((int)NUMBER(1) & 255);
    } else if (IS("kill")) {
        raise(SIGKILL);
    } else if (IS("end_thread")) {
        pthread_exit(NULL);
    } else if (IS("hang")) {
        for (;;)
            pause();
    } else {
        return false;
    }
    return true;
}

static char *decode(const char *word, long round)
{
    char *const decoded = strcmp(word, "-") == 0 ? NULL : calloc(strlen(word) + 1, 20);
    for (char *out = decoded; out && *word; word++) {
        if (*word == '#') {
            out += sprintf(out, "%ld", round);
        } else if (*word == '%') {
            *out++ = (char)strtol((const char[]){word[1], word[2], '\0'}, NULL, 16);
            word += 2;
        } else {
            *out++ = *word;
        }
    }
    return decoded;
}

static void run_call(const char *command, long round)
{
    struct call parsed = {{0}};
    const struct call *const call = &parsed;
    char *const copy = strdup(command), *rest = copy;
    for (int i = 0; i < MAX_WORDS && rest && *(rest += strspn(rest, " ")); i++)
        parsed.words[i] = decode(strsep(&rest, " "), round);

    if (WORD(0) && skipping_child) {
        skipping_child = !IS("exit") && !IS("kill");
    } else if (WORD(0) && !do_process(call) && !do_control(call)) {
        __itt_domain *const domain = __itt_domain_create(WORD(1) ? WORD(1) : "");
        if (!do_task(call, domain) && !do_other_kind(call, domain) && !do_metadata(call, domain) &&
            !do_counter(call, domain)) {
            fprintf(stderr, "script: no such command: %s\n", command);
            exit(2);
        }
    }
    for (int i = 0; i < MAX_WORDS; i++)
        free(parsed.words[i]);
    free(copy);
}

static void run_here(char *command)
{
    char *body;
    const long rounds = strtol(command, &body, 10);
    if (*body != '*') {
        run_call(command, 0);
        return;
    }
    for (long round = 1; round <= rounds; round++) {
        char *const copy = strdup(body + 1);
        for (char *rest = copy; rest;)
            run_call(strsep(&rest, ","), round);
        free(copy);
    }
}

static void *work(void *argument)
{
    struct worker *const worker = argument;
    worker->tid = gettid();
    for (;; sem_post(&worker->done)) {
        while (sem_wait(&worker->wake) != 0)
            continue;
        if (!worker->command)
            return NULL;
        run_here(worker->command);
    }
}

static void run_line(char *line)
{
    for (char *command; (command = strsep(&line, ";\n"));) {
        command += strspn(command, " ");
        if (*command != '@' || skipping_child) {
            run_here(command);
            continue;
        }
        struct worker *const worker = &workers[strtoul(command + 1, &command, 10) % THREADS];
        if (!worker->started) {
            sem_init(&worker->wake, 0, 0);
            sem_init(&worker->done, 0, 0);
            worker->started = pthread_create(&worker->thread, NULL, work, worker) == 0;
        }
        tell_worker(worker, command);
    }
}

int main(int argc, char **argv)
{
    if (getenv("SCRIPT_EARLY_COUNTER"))
        early_counter = __itt_counter_create("early", "d");
    for (int i = 1; i < argc; i++)
        run_line(argv[i]);

    char *line = NULL;
    size_t size = 0;
    while (argc == 1 && getline(&line, &size, stdin) > 0)
        run_line(line);
    free(line);
    return 0;
}
