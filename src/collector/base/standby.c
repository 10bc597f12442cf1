#include "collector/base/standby.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "segment/layout.h"

enum {
    LOOK_EVERY_NS = 20000000,
    LONGEST_TICK_NS = 10000000,
    CHILD_AWAKE_NS = 2000000000,
    CLOCK_PAGE_WORDS = 4096 / sizeof(int64_t),
};

static const int64_t no_clock[2] = {-1, -1};
const volatile int64_t *standby_clock = no_clock;

/* When a look last found a viewer, on the coarse clock. A forked child inherits it. */
static _Atomic int64_t watched_ns;

/* The page from which the vDSO reads the time, or null. */
static const volatile int64_t *find_clock_page(void)
{
    const int fd = getauxval(AT_SYSINFO_EHDR) ? open("/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;

    /* The line of a file is longer than `line`, or else has a slash. */
    char chunk[1024], line[96];
    size_t length = 0;
    uintptr_t page = 0;
    for (ssize_t size; !page && (size = read(fd, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; i < size && !page; i++) {
            if (chunk[i] != '\n') {
                line[length] = chunk[i];
                length += length < sizeof line - 1;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (strstr(line, "  [vvar]") && !strchr(line, '/'))
                page = strtoul(line, NULL, 16);
        }
    }
    close(fd);
    return (const volatile int64_t *)page; /* NOLINT(performance-no-int-to-ptr) */
}

/* The layout of that page is the kernel's own, so the clock is found by its value. */
static void find_clock(void)
{
    enum { ATTEMPTS = 3 };
    const volatile int64_t *const page = find_clock_page();
    for (int attempt = 0; page && attempt < ATTEMPTS; attempt++) {
        struct timespec now = {0};
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        for (size_t i = 0; i + 1 < CLOCK_PAGE_WORDS; i++) {
            if (page[i] == now.tv_sec && page[i + 1] == now.tv_nsec) {
                standby_clock = &page[i];
                return;
            }
        }
    }
}

void standby_start(struct standby *standby, struct seg_standby *shared)
{
    static bool has_searched;
    if (!has_searched)
        find_clock();
    has_searched = true;

    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC), until_ns = watched_ns + CHILD_AWAKE_NS;
    const bool is_awake = watched_ns && now_ns < until_ns;
    standby->is_asleep = !is_awake;
    standby->next_look_ns = is_awake ? until_ns : 0;
    shared->awake_until_ns = standby->next_look_ns;
    shared->total_ns = is_awake ? 0 : -now_ns;
    shared->has_woken = is_awake;
    shared->is_used = true;
    standby->shared = shared;
}

/*
 * Between the end of one look and the next look, nothing began. That time counts as watched only if
 * one viewer stayed for all of it.
 */
static void keep_books(struct seg_standby *shared, bool has_stayed, bool is_watched)
{
    const int64_t now_ns = clock_read_ns(CLOCK_MONOTONIC);
    int64_t old_ns = shared->total_ns, total_ns = old_ns;
    const int64_t until_ns = shared->awake_until_ns;
    if (total_ns >= 0 && !has_stayed)
        total_ns -= until_ns < now_ns ? until_ns : now_ns;
    if (total_ns < 0 && is_watched)
        total_ns += now_ns;

    if (is_watched) {
        shared->has_woken = true;
        shared->awake_until_ns = now_ns + LOOK_EVERY_NS;
    } else {
        shared->asleep_until_ns = now_ns + LOOK_EVERY_NS + LONGEST_TICK_NS;
    }
    /* If this fails, another thread has just written down the same. */
    atomic_compare_exchange_strong(&shared->total_ns, &old_ns, total_ns);
}

void standby_stop(struct standby *standby)
{
    struct seg_standby *const shared = atomic_exchange(&standby->shared, NULL);
    if (shared) {
        keep_books(shared, true, true);
        shared->is_used = false;
    }
}

/* Every thread that finds a look due makes its own, so none goes by one that has run out. */
static void look(struct standby *standby, struct seg_standby *shared, int64_t coarse_ns)
{
    const int saved_errno = errno;
    const bool has_stayed = seg_standby_has_known_viewer(shared);
    /* Another thread may have moved the new viewers since the line above. */
    const bool is_watched = seg_standby_move(&shared->new_viewers, &shared->known_viewers) ||
                            has_stayed || seg_standby_has_known_viewer(shared);
    errno = saved_errno;

    keep_books(shared, has_stayed, is_watched);
    watched_ns = is_watched ? coarse_ns : 0;
    standby->is_asleep = !is_watched;
    standby->next_look_ns = coarse_ns + LOOK_EVERY_NS;
}

uint64_t standby_refresh(struct standby *standby)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    const int64_t coarse_ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec;
    struct seg_standby *const shared = standby->shared;
    if (shared && coarse_ns >= standby->next_look_ns)
        look(standby, shared, coarse_ns);
    return standby_tick_of(now.tv_sec, now.tv_nsec);
}
