/* itt-top clean: removes what dead processes left in the directory. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/options.h"
#include "segment/files.h"
#include "util/complain.h"

struct cleaning {
    const struct options *options;
    size_t count;
    bool failed;
};

static void clean_file(int dir_fd, const char *name, uint64_t size, void *context)
{
    struct cleaning *const cleaning = context;
    if (!cleaning->options->dry_run && unlinkat(dir_fd, name, 0) != 0 && errno != ENOENT) {
        complain("cannot remove %s/%s: %s", cleaning->options->dir, name, strerror(errno));
        cleaning->failed = true;
        return;
    }
    printf("%s %s (%s)\n", cleaning->options->dry_run ? "would remove" : "removed", name,
           format_bytes(size).text);
    cleaning->count++;
}

int command_clean(const struct options *options)
{
    const int dir_fd = open(options->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 || access(options->dir, X_OK) != 0) {
        complain("cannot read %s: %s", options->dir, strerror(errno));
        return EXIT_FAILURE;
    }
    struct cleaning cleaning = {.options = options};
    seg_sweep(dir_fd, &(struct seg_sweep){.look_at = UINT_MAX,
                                          .any_user = geteuid() == 0,
                                          .remove = clean_file,
                                          .context = &cleaning});
    close(dir_fd);
    if (!cleaning.count && !cleaning.failed)
        puts("nothing to remove");
    return cleaning.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
