/* `nvtx nested TASKS` is that loop of work.c, with NVTX ranges that have registered names. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

#include "segment/ticks.h"

static nvtxEventAttributes_t registered(nvtxDomainHandle_t domain, const char *name)
{
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringA(domain, name)};
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const long ranges = strtol(argv[2], NULL, 10);
    nvtxDomainHandle_t domain = nvtxDomainCreateA("bench");
    const nvtxEventAttributes_t outer = registered(domain, "task 0"),
                                inner = registered(domain, "task 1");

    const int64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < ranges; i += 2) {
        nvtxDomainRangePushEx(domain, &outer);
        nvtxDomainRangePushEx(domain, &inner);
        nvtxDomainRangePop(domain);
        nvtxDomainRangePop(domain);
    }
    printf("%f\n", (double)(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / (double)ranges);
    return 0;
}
