/* The collector's constructor and destructor, which run when it is loaded and at exit. */
#include <errno.h>

#include "collector/base/local_state.h"
#include "collector/base/segment_file.h"
#include "collector/base/usage_reader.h"
#include "collector/base/variables.h"
#include "collector/core/api_call.h"
#include "collector/core/lifecycle.h"

__attribute__((constructor)) static void load(void)
{
    const int saved_errno = errno;
    settings_read();
    failures_use_launcher();
    usage_setup();
    local_setup();
    call_setup();
    process_setup();
    errno = saved_errno;
}

__attribute__((destructor)) static void unload(void)
{
    const int saved_errno = errno;
    process_finish();
    errno = saved_errno;
}
