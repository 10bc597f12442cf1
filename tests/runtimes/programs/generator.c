/*
 * Announces generated code through Intel's own JIT library, and makes no other ITT call but in a
 * forked child. Usage: generator every_event | fork | flood
 */
#include <ittnotify.h>
#include <jitprofiling.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FLOOD = 20000, SIZE = 16 };

static char code[FLOOD * SIZE];

static void announce(iJIT_JVM_EVENT event, unsigned id, const char *text, int place)
{
    char name[1024];
    snprintf(name, sizeof name, "%s", text);
    iJIT_NotifyEvent(event, &(iJIT_Method_Load){.method_id = id,
                                                .method_name = name,
                                                .method_load_address = code + (long)place * SIZE,
                                                .method_size = SIZE});
}

static void every_event(void)
{
    char second[] = "second", third[] = "third", inlined[] = "inlined", wide[1000] = "";
    announce(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, 1, "first", 0);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2,
                     &(iJIT_Method_Load_V2){.method_id = 2,
                                            .method_name = second,
                                            .method_load_address = code + 16,
                                            .method_size = 32});
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3,
                     &(iJIT_Method_Load_V3){.method_id = 3,
                                            .method_name = third,
                                            .method_load_address = code + 48,
                                            .method_size = 8});
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED,
                     &(iJIT_Method_Inline_Load){.method_id = 4,
                                                .parent_method_id = 2,
                                                .method_name = inlined,
                                                .method_load_address = code + 20,
                                                .method_size = 4});
    announce(iJVM_EVENT_TYPE_METHOD_UPDATE, 1, "not its name", 4);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UPDATE_V2,
                     &(iJIT_Method_Update){.load_address = code, .size = 4, .type = iJIT_CT_CODE});
    announce(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, 1, "", 0);
    announce(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, 99, "", 0);
    memset(wide, 'w', sizeof wide - 1);
    announce(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, 5, wide, 5);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}

static void flood(void)
{
    for (int i = 0; i < FLOOD; i++)
        announce(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, (unsigned)i + 1, "kernel", i);
}

int main(int argc, char **argv)
{
    if (argc < 2 || iJIT_IsProfilingActive() != iJIT_SAMPLING_ON)
        return 2;
    if (strcmp(argv[1], "flood") == 0) {
        flood();
    } else if (strcmp(argv[1], "every_event") == 0) {
        every_event();
    } else {
        announce(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, 1, "inherited", 0);
        if (fork() != 0)
            return wait(NULL) < 0;
        __itt_thread_set_name("child");
    }
    printf("%d %p\n", getpid(), (void *)code);
    fflush(stdout);
    getchar();
    return 0;
}
