#include "collector/base/local_state.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

#include "collector/base/hash.h"
#include "segment/terms.h"

enum { GUARDS_LOG2 = 8, GUARDS = 1 << GUARDS_LOG2, GUARD_PROBES = 8 };

ptrdiff_t local_offset;

/* It is marked as used, because the assembly below may be its only user. */
__attribute__((used)) _Thread_local struct local_state collector_local = {
    .fast_epoch = NO_EPOCH, .epoch = NO_EPOCH, .drop_cause = WARNING_MEMORY_LIMIT};

/* The threads that are accessing `collector_local` right now. */
static struct {
    _Alignas(64) _Atomic pthread_t thread;
} guards[GUARDS];

/* A function of its own, since the loader's slow path may clobber vector registers. */
static NEVER_INLINE struct local_state *local_address(void)
{
#if defined(__x86_64__) && defined(__clang__)
    /*
     * Only a TLS descriptor lets the loader put our state in the static block, and clang before 19
     * makes none on x86. This is the ABI's sequence, with an aligned stack below the red zone.
     */
    ptrdiff_t offset;
    __asm__ volatile("mov %%rsp, %%rbx\n"
                     "sub $128, %%rsp\n"
                     "and $-16, %%rsp\n"
                     "lea collector_local@tlsdesc(%%rip), %%rax\n"
                     "call *collector_local@tlscall(%%rax)\n"
                     "mov %%rbx, %%rsp"
                     : "=a"(offset)
                     :
                     : "rbx", "cc", "memory");
    struct local_state *address = (struct local_state *)(thread_pointer() + offset);
#else
    struct local_state *address = &collector_local;
#endif
    __asm__ volatile("" : "+r"(address)::"memory");
    return address;
}

static int holds_local(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    return module->dlpi_tls_data == address;
}

/*
 * Finds out whether our TLS is static. For a thread that is older than the module, as this one is,
 * dl_iterate_phdr reports the module's TLS only if the loader allocated it dynamically.
 */
void local_setup(void)
{
    struct local_state *const address = local_address();
    if (!dl_iterate_phdr(holds_local, address))
        local_offset = (char *)address - thread_pointer();
}

struct local_state *local_get_guarded(void)
{
    const pthread_t me = pthread_self();
    const size_t first = hash_index(me, GUARDS_LOG2);

    for (size_t i = first; i < first + GUARD_PROBES; i++)
        if (atomic_load_explicit(&guards[i % GUARDS].thread, memory_order_relaxed) == me)
            return NULL;

    for (size_t i = first; i < first + GUARD_PROBES; i++) {
        pthread_t nobody = 0;
        if (atomic_compare_exchange_strong(&guards[i % GUARDS].thread, &nobody, me)) {
            const int saved_errno = errno;
            struct local_state *const address = local_address();
            errno = saved_errno;
            atomic_store_explicit(&guards[i % GUARDS].thread, 0, memory_order_release);
            return address;
        }
    }
    /* With no guard free, go on without a guard. If that recurses, the inner call tries again. */
    return local_address();
}
