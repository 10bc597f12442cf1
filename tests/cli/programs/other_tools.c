/* Makes calls that the collector ignores, and waits for its input to end. */
#include <ittnotify.h>
#include <stdio.h>

int main(void)
{
    static int lock;
    __itt_sync_create(&lock, "mutex", "table_lock", 0);
    if (__itt_heap_function_create("pool", "app"))
        return 1;
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}
