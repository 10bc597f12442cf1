#include "stacks/compile.h"

#include <unistd.h>

const char *as_plain_user(void)
{
    if (geteuid() != 0)
        return "";
    run_ok("mkdir -p bin && cp \"$BUILD\"/itt-top \"$BUILD\"/*.so bin && "
           "chmod a+rwx . \"$ITT_TOP_DIR\"");
    return "setpriv --reuid=65534 --regid=65534 --clear-groups env PATH=\"$PWD/bin:$PATH\" ";
}
