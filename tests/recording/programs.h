/* The programs in tests/recording/programs, as the start of a shell line. */
#pragma once

#include "support/outputs.h"

#define LONG_RUN "$BUILD/tests/recording/programs/long_run "
#define SHOP "$BUILD/tests/recording/programs/shop "
