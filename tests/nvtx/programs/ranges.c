/* `ranges SCENE [ARGUMENT]` makes the calls of one test through NVIDIA's C header. */
#include <dlfcn.h>
#include <errno.h>
#include <ittnotify.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <wchar.h>

enum { LONG_TEXT = 100000, TOO_DEEP = 5000, CALLS = 100, NEWER_VERSION = 99 };

#define EXPECT(condition)                                           \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            exit(1);                                                \
        }                                                           \
    } while (0)

#define ATTRIBUTES(...)        \
    (&(nvtxEventAttributes_t){ \
        .version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, __VA_ARGS__})
#define NAMED(text, ...) \
    ATTRIBUTES(.messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text), __VA_ARGS__)

static const char *argument;

static void every_form(void)
{
    EXPECT(nvtxRangePushA("narrow") == 0);
    EXPECT(nvtxRangePushW(L"wide é€😀") == 1);
    EXPECT(nvtxRangePushEx(NAMED("attributes")) == 2);

    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"library");
    EXPECT(domain == nvtxDomainCreateA("library"));
    EXPECT(nvtxDomainRangePushEx(domain, ATTRIBUTES(.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                                    .message.registered = nvtxDomainRegisterStringW(
                                                        domain, L"registered"))) == 0);
    EXPECT(nvtxDomainRangePop(domain) == 0);
    for (int level = 2; level >= 0; level--)
        EXPECT(nvtxRangePop() == level);

    nvtxMarkA("mark");
    nvtxMarkW(L"mark");
    nvtxMarkEx(NAMED("mark"));
    nvtxDomainMarkEx(NULL, NAMED("mark"));

    const nvtxRangeId_t started[] = {nvtxRangeStartA("started"), nvtxRangeStartW(L"started"),
                                     nvtxRangeStartEx(NAMED("started"))};
    for (size_t i = 0; i < sizeof started / sizeof *started; i++)
        nvtxRangeEnd(started[i]);
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, NAMED("request")));
    nvtxRangeEnd(nvtxDomainRangeStartEx(domain, NAMED("request")));
    nvtxDomainDestroy(domain);
}

static void each_kind(nvtxDomainHandle_t domain, nvtxEventAttributes_t *attributes)
{
    attributes->messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes->message.ascii = "pushed";
    nvtxDomainRangePushEx(domain, attributes);
    nvtxDomainRangePop(domain);
    attributes->message.ascii = "started";
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, attributes));
    attributes->message.ascii = "mark";
    nvtxDomainMarkEx(domain, attributes);
}

static void metadata(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxDomainNameCategoryA(domain, 1, "disk");
    nvtxDomainNameCategoryW(domain, 2, L"network");
    nvtxNameCategoryA(3, "of another domain");
    each_kind(domain, ATTRIBUTES(.category = 1, .payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
                                 .payload.ullValue = UINT64_MAX));
    each_kind(domain, ATTRIBUTES(.category = 1, .payloadType = NVTX_PAYLOAD_TYPE_INT64,
                                 .payload.llValue = -5));
    each_kind(domain, ATTRIBUTES(.category = 1, .payloadType = NVTX_PAYLOAD_TYPE_DOUBLE,
                                 .payload.dValue = 0.1));
    each_kind(domain, ATTRIBUTES(.category = 2, .payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
                                 .payload.uiValue = UINT32_MAX));
    each_kind(domain, ATTRIBUTES(.category = 2, .payloadType = NVTX_PAYLOAD_TYPE_INT32,
                                 .payload.iValue = -6));
    each_kind(domain, ATTRIBUTES(.category = 3, .payloadType = NVTX_PAYLOAD_TYPE_FLOAT,
                                 .payload.fValue = 2.5F));
}

static pthread_barrier_t barrier;
static uint32_t worker_tid;

static void *work_once_named(void *unused)
{
    worker_tid = (uint32_t)syscall(SYS_gettid);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    nvtxMarkA("in worker");
    return unused;
}

static void *name_itself(void *unused)
{
    nvtxNameOsThreadW((uint32_t)pthread_self(), L"by handle");
    return unused;
}

static void thread_names(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, work_once_named, NULL);
    pthread_barrier_wait(&barrier);
    nvtxNameOsThreadA(worker_tid, "by another");
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);

    pthread_create(&thread, NULL, name_itself, NULL);
    pthread_join(thread, NULL);
    nvtxNameOsThreadA((uint32_t)getpid(), "by id");
    nvtxNameOsThreadA(UINT32_MAX, "of no thread");
}

static void with_library(void)
{
    __itt_domain *const domain = __itt_domain_create("program");
    for (int loads = 0; loads < 2; loads++) {
        void *const library = dlopen(argument, RTLD_NOW);
        EXPECT(library);
        void (*const all_reduce)(size_t) = (void (*)(size_t))dlsym(library, "all_reduce");
        for (size_t i = 0; i < CALLS; i++) {
            nvtxRangePushA("step");
            __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("itt"));
            all_reduce(i);
            __itt_task_end(domain);
            nvtxRangePop();
        }
        dlclose(library);
    }
}

static void bad_input(void)
{
    nvtxMarkA("first");
    errno = EDOM;
    EXPECT(nvtxRangePop() < 0);
    nvtxRangeEnd(0);
    nvtxRangeEnd(UINT64_MAX);

    nvtxMarkA(NULL);
    nvtxMarkW(NULL);
    nvtxMarkEx(NULL);
    nvtxMarkEx(ATTRIBUTES(.messageType = NVTX_MESSAGE_TYPE_REGISTERED));
    nvtxMarkEx(ATTRIBUTES(.messageType = NEWER_VERSION, .message.ascii = "unread"));
    nvtxEventAttributes_t *const truncated = NAMED("unread", .category = 1);
    truncated->size = offsetof(nvtxEventAttributes_t, category);
    nvtxMarkEx(truncated);
    nvtxNameCategoryA(1, NULL);
    nvtxNameOsThreadA((uint32_t)getpid(), NULL);
    nvtxDomainMarkEx(nvtxDomainCreateA(NULL), NAMED("in no domain"));
    nvtxMarkW((wchar_t[]){'a', 0xd800, -1, 0});

    nvtxEventAttributes_t newer[2] = {*NAMED("newer", .payloadType = NEWER_VERSION)};
    newer->version = NEWER_VERSION;
    newer->size = sizeof newer;
    nvtxMarkEx(newer);

    static char narrow[LONG_TEXT + 1];
    static wchar_t wide[LONG_TEXT + 1];
    nvtxMarkA(memset(narrow, 'n', LONG_TEXT));
    nvtxMarkW(wmemset(wide, L'€', LONG_TEXT));
    EXPECT(errno == EDOM);
}

static void too_deep(void)
{
    for (int i = 0; i < TOO_DEEP; i++)
        nvtxRangePushA("deep");
    for (int i = 0; i < TOO_DEEP; i++)
        nvtxRangePop();
    EXPECT(nvtxRangePushA("after") == 0 && nvtxRangePop() == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"every_form", every_form},     {"metadata", metadata},
                  {"thread_names", thread_names}, {"with_library", with_library},
                  {"bad_input", bad_input},       {"too_deep", too_deep}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            argument = argv[2];
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
