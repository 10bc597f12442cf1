/* A library that is opened after sampling has begun. */
void late_work(void);

void late_work(void)
{
    for (volatile int turn = 0; turn < 1000000; turn++)
        continue;
}
