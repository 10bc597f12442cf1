/* Uses every macro of ittscope.h, as C and as C++. It prints how often arguments were evaluated. */
#define ITT_DOMAIN "shop"
#include <ittscope.h>
#include <stdio.h>

#define STAGE "stage"

static int evaluations;

static const char *counted(const char *text)
{
    evaluations++;
    return text;
}

static int returns_early(int only_tagged, int is_early)
{
    ITT_FUNCTION();
    ITT_TAG("argument", only_tagged);
    if (is_early)
        return 1;
    ITT_TASK("late");
    return 0;
}

static void jumps_out(void)
{
    for (int i = 0; i < 10; i++) {
        ITT_TASK("round");
        if (i == 0)
            continue;
        if (i == 2)
            goto done;
    }
done:
    returns_early(1, 1);
}

static void changes_names(void)
{
    static const char *const names[] = {"red", "green"};
    char buffer[] = "shard 0";
    for (int i = 0; i < 2; i++) {
        ITT_TASK(names[i]);
        buffer[6] = "01"[i];
        ITT_TASK(buffer);
    }
}

enum colour { RED, GREEN };

static void tags_values(void)
{
    const struct {
        unsigned bits : 3;
    } packed = {5};
    const unsigned char byte = 200;
    const short small = -3;
    const enum colour colour = GREEN;
    char buffer[] = "text";
    ITT_FUNCTION();
    ITT_TAG("a", counted("acme"));
    ITT_TAG("b", buffer);
    ITT_TAG("c", "");
    ITT_TAG("d", byte);
    ITT_TAG("e", small);
    ITT_TAG("f", 4000000000U);
    ITT_TAG("g", -9223372036854775807LL);
    ITT_TAG("h", ~0ULL);
    ITT_TAG("i", sizeof buffer);
    ITT_TAG("j", 0.5F);
    ITT_TAG("k", -1.25);
    ITT_TAG("l", 2.5L);
    ITT_TAG("m", packed.bits);
    ITT_TAG("n", colour);
    const __int128_t wide = -10000000000000;
    ITT_TAG("o", wide * 10000000000000);
    ITT_TAG(buffer, 1);
}

static void serves(void)
{
    itt_request request;
    ITT_REQUEST_BEGIN(request, "request");
    ITT_TAG_OF(request, "tenant", counted("acme"));
    {
        ITT_TASK_OF(request, counted("query"));
    }
    ITT_REQUEST_END(request);
    ITT_REQUEST_END(request);
}

int main(void)
{
    for (int i = 0; i < 3; i++) {
        /* clang-format off */
        { ITT_TASK("outer"); ITT_TASK(STAGE); ITT_TAG("x", 1); ITT_TAG("y", 2); }
        /* clang-format on */
        returns_early(i, i == 0);
        serves();
    }
    jumps_out();
    changes_names();
    tags_values();
    fprintf(stderr, "%d evaluations\n", evaluations);
    return 0;
}
