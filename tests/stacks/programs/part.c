/* Is compiled several times under other names, so that there are several functions `work`. */
#ifndef PART
#define PART part
#endif

typedef int work_function(void);
work_function *PART(void);

static int work(void)
{
    return sizeof __FILE__;
}

work_function *PART(void)
{
    return work;
}
