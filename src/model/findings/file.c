/* The rule `file`: a subject is blocked on one file, or on many. */
#include "model/findings/wait_groups.h"

#define ADVICE \
    "Batch the writes and syncs, cache the reads, move them off this path, or use faster storage."

static bool is_on_file(const struct task_time *time, const struct observed_wait *seen)
{
    (void)time;
    return seen->wait.type == WAIT_ON_FILE || seen->wait.type == WAIT_ON_FIFO;
}

/* The length of the folder that holds all of the subject's files. Zero if only the root does. */
static size_t common_folder_length(const struct rule_subject *subject, const char *path)
{
    size_t length = strlen(path);
    VEC_EACH (time, &subject->times) {
        VEC_EACH (each, &(*time)->waits) {
            const char *const other = is_on_file(*time, each) ? each->wait.object : NULL;
            while (other && length &&
                   (path[length] != '/' || strncmp(path, other, length + 1) != 0))
                length--;
        }
    }
    return length;
}

static void claim_file(const struct profile *profile, const struct rule_subject *subject,
                       const struct wait_group *group)
{
    const char *const path = group->main->wait.object;
    const size_t length = path && !group->cause ? common_folder_length(subject, path) : 0;
    char *const object = length ? xprintf("files in %.*s", (int)length, path)
                                : xstrcopy(group->cause ? path : "files");
    claim_wait_on(profile, subject, group,
                  (struct finding){FINDING_FILE, .advice = ADVICE, .cause = group->cause}, object,
                  "name the file");
    free(object);
}

void find_file(const struct profile *profile)
{
    static const struct wait_rule rule = {is_on_file, wait_object_as_cause, claim_file};
    wait_rule_apply(&rule, profile);
}
