#include "header/compile.h"

#include <unistd.h>

struct static_part our_part(void)
{
    skip_under_sanitizers();
    return (struct static_part){"-I\"$SOURCE/include\"", "\"$BUILD/libitt-top-stub.a\" -ldl"};
}

struct static_part intel_part(void)
{
    skip_under_sanitizers();
    require(access(ITTAPI_PREFIX "/lib/libittnotify.a", R_OK) == 0, "Intel's static part");
    /* The prefix has other packages' headers too, which must not hide the system's. */
    run_ok("mkdir -p intel && cp '" ITTAPI_PREFIX "/include/ittnotify.h' intel");
    return (struct static_part){"-Iintel -I\"$SOURCE/include\"",
                                "'" ITTAPI_PREFIX "/lib/libittnotify.a' -ldl"};
}

struct static_part switched_off(struct static_part part)
{
    return (struct static_part){text("%s -DINTEL_NO_ITTNOTIFY_API", part.cflags), ""};
}

void compile_program(const char *command, struct static_part part, const char *output)
{
    run_ok("%s %s -x none %s -pthread -o %s", command, part.cflags, part.libs, output);
}

const char *under_echo_collector(void)
{
    run_ok("cc -shared -fPIC -I\"$SOURCE/include\" -I\"$SOURCE/src\" " PROGRAMS
           "/echo_collector.c -o echo.so");
    return "INTEL_LIBITTNOTIFY64=./echo.so";
}
