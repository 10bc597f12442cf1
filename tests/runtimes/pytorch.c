/* conda-forge's PyTorch, unmodified, whose convolutions are oneDNN's. */
#include <stdlib.h>

#include "runtimes/common.h"

SUITE(pytorch);

static const char *training(int steps)
{
    skip_under_sanitizers();
    const char *const prefix = getenv("PYTORCH_PREFIX");
    require(prefix && prefix[0], "conda-forge's pytorch-cpu; set PYTORCH_PREFIX");
    return text("%s/bin/python $SOURCE/tests/clients/pytorch.py %d", prefix, steps);
}

Test(pytorch, placeholder)
{
    training(1);
}
