/* A worker of oneTBB that is ending at exit can seem to have leaked the text of its dlerror. */
int __lsan_is_turned_off(void);

int __lsan_is_turned_off(void)
{
    return 1;
}
