/* Causes in the code itself, and programs with nothing wrong. */
#include "planted.h"

static STEP void find_matches(void)
{
    BURN_US(7000);
}

static STEP void decoy_checksum(void)
{
    BURN_US(1000);
}

static STEP void decoy_parse(void)
{
    BURN_US(1000);
}

static void hot_function(void)
{
    FOR_CPU_MS(1500)
    {
        ITT_TASK("request");
        decoy_parse();
        ITT_TASK("compress");
        find_matches();
        decoy_checksum();
    }
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"hot_function", hot_function},
    };
    return PLAY(scenes);
}
