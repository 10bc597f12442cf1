/* A library whose time goes to a function that only its symbol table names, as NAME. */
void late_work(void);

static __attribute__((noinline)) void NAME(void)
{
    for (volatile int turn = 0; turn < 500000; turn++)
        continue;
}

void late_work(void)
{
    NAME();
    __asm__ volatile("");
}
