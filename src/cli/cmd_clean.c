/* itt-top clean: removes the segment files that dead processes left in the directory. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/options.h"
#include "segment/files.h"
#include "util/complain.h"

struct clean_state {
    const struct options *options;
    size_t removed_count;
    bool failed;
};

static void clean_file(int dir_fd, const char *name, uint64_t size, void *context)
{
    struct clean_state *const state = context;
    if (!state->options->dry_run && unlinkat(dir_fd, name, 0) != 0 && errno != ENOENT) {
        complain("cannot remove %s/%s: %s", state->options->dir, name, strerror(errno));
        state->failed = true;
        return;
    }
    printf("%s %s (%s)\n", state->options->dry_run ? "would remove" : "removed", name,
           format_bytes(size).text);
    state->removed_count++;
}

int command_clean(const struct options *options)
{
    const int dir_fd = open(options->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 || access(options->dir, X_OK) != 0) {
        complain("cannot read %s: %s", options->dir, strerror(errno));
        return EXIT_FAILURE;
    }
    struct clean_state state = {.options = options};
    seg_sweep(dir_fd, &(struct seg_sweep){.max_files = UINT_MAX,
                                          .any_user = geteuid() == 0,
                                          .remove = clean_file,
                                          .context = &state});
    close(dir_fd);
    if (!state.removed_count && !state.failed)
        puts("nothing to remove");
    return state.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
