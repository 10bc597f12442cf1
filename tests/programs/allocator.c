/*
 * A target whose allocator is instrumented. It first loads the shared objects that it is given,
 * which may use up static TLS; the collector's own thread-local storage then comes from this
 * allocator.
 */
#include <dlfcn.h>
#include <ittnotify.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void __libc_free(void *memory);

static atomic_bool instrumenting;

static __itt_domain *begin(const char *name)
{
    __itt_domain *const domain = instrumenting ? __itt_domain_create("heap") : NULL;
    if (domain)
        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
    return domain;
}

static void *end(const __itt_domain *domain, void *result)
{
    if (domain)
        __itt_task_end(domain);
    return result;
}

void *malloc(size_t size)
{
    const __itt_domain *const domain = begin("malloc");
    return end(domain, __libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
    const __itt_domain *const domain = begin("calloc");
    return end(domain, __libc_calloc(nmemb, size));
}

void free(void *ptr)
{
    const __itt_domain *const domain = begin("free");
    __libc_free(ptr);
    end(domain, NULL);
}

/* Idle threads make their first call from the C library's last clean-up, after all destructors. */
static void *work(void *is_idle)
{
    if (is_idle)
        return NULL;
    const __itt_domain *const domain = begin("work");
    void *volatile memory = malloc(100);
    free(memory);
    return end(domain, NULL);
}

int main(int argc, char **argv)
{
    int loaded = 0;
    pthread_key_t key;
    for (int i = 1; i < argc; i++)
        loaded += dlopen(argv[i], RTLD_NOW) != NULL;
    /* Past the first 32 keys, pthread_setspecific allocates too. */
    for (int i = 0; i < 40; i++)
        pthread_key_create(&key, NULL);

    instrumenting = true;
    for (int i = 0; i < 600; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, i % 2 ? &key : NULL);
        pthread_join(thread, NULL);
    }
    printf("%d of %d\n", loaded, argc - 1);
    return 0;
}
