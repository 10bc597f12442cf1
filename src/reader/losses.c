#include "reader/losses.h"

enum { MAX_NAMED_FILES = 64 };

void losses_add_unreadable(struct losses *losses, const char *dir, const char *name,
                           const char *reason)
{
    if (losses->unreadable.count < MAX_NAMED_FILES)
        vec_push(&losses->unreadable, xprintf("%s/%s: %s", dir, name, reason));
    else
        losses->more_unreadable++;
}

bool losses_add_failures(struct losses *losses, const struct seg_failures *failures,
                         struct counted_failures *counted)
{
    const uint64_t made = MIN(failures->file_counts.made, UINT32_MAX);
    if (made > counted->made) {
        losses->made += made - counted->made;
        counted->made = made;
    }

    bool found = false;
    for (int i = 0; i < SEG_FAILURE_CAUSES; i++) {
        const struct seg_failure *const failure = &failures->causes[i];
        const uint64_t processes = MIN(failure->processes, UINT32_MAX);
        if (processes <= counted->processes[i])
            continue;

        const size_t error = (size_t)failure->error;
        struct uncollected_sum *const sum =
            &losses->uncollected[error < LENGTH(losses->uncollected) ? error : EIO];
        sum->first_pid = sum->processes ? sum->first_pid : failure->first_pid;
        sum->processes += processes - counted->processes[i];
        counted->processes[i] = processes;
        found = true;
    }
    return found;
}

const char *losses_advice(int error)
{
    if (error == ENOMEM)
        return "; raise itt-top's 'ulimit -v', or vm.max_map_count";
    return error == EMFILE || error == ENFILE ? "; raise itt-top's 'ulimit -n'" : "";
}

static const char *explain_failure(int error)
{
    switch (error) {
    case ENOSPC:
    case EDQUOT:
        return "the directory was full; choose a larger one with --dir or ITT_TOP_DIR, or have "
               "ended processes removed sooner with a shorter --delay";
    case ENOENT:
    case ENOTDIR:
        return "the directory does not exist where the process runs, as after a chroot; mount it "
               "there at the same path";
    case EACCES:
    case EPERM:
    case EROFS:
        return "the process may not write there; choose another with --dir or ITT_TOP_DIR";
    case EFBIG:
        return "its 'ulimit -f' is too low; raise it";
    case ENOMEM:
        return "it had no memory or address space left; raise its 'ulimit -v'";
    case EMFILE:
    case ENFILE:
        return "it had no file descriptor left; raise its 'ulimit -n'";
    default:
        return strerror(error);
    }
}

/* Frees the message. A problem with a count of zero is left out. */
static void add_problem(problem_list *list, enum problem_kind kind, uint64_t count, char *message)
{
    problems_set(list, &(struct problem){kind, count, message});
    free(message);
}

static problem_list describe(const struct losses *losses, const char *dir)
{
    const struct open_failures *const now = &losses->now;
    problem_list list = {0};
    VEC_EACH (message, &losses->unreadable)
        add_problem(&list, PROBLEM_UNREADABLE, 1, xstrcopy(*message));
    add_problem(
        &list, PROBLEM_UNREADABLE, losses->more_unreadable,
        xstrcopy("more segments than those named could not be read; 'itt-top clean' removes those "
                 "of dead processes"));
    add_problem(&list, PROBLEM_UNREADABLE, now->unopened + losses->missed,
                xprintf("segments could not be opened, so their processes are missing: %s%s",
                        strerror(losses->open_error), losses_advice(losses->open_error)));
    add_problem(&list, PROBLEM_UNREADABLE, now->dir_error != 0,
                xprintf("cannot look for processes in %s: %s%s", dir, strerror(now->dir_error),
                        losses_advice(now->dir_error)));
    add_problem(&list, PROBLEM_OTHER_USERS, now->forbidden,
                xprintf("%zu segment%s of other users could not be read; use sudo to see them",
                        now->forbidden, plural(now->forbidden)));
    add_problem(
        &list, PROBLEM_LOST_PROCESSES, losses->lost,
        xprintf("the segments of processes were removed before they could be read, so their tasks "
                "are missing; keep %s less than half full, and keep cleaners such as systemd's "
                "RemoveIPC away from it",
                dir));
    add_problem(
        &list, PROBLEM_LOST_PROCESSES, losses->ran_out_of_room && !losses->lost,
        xstrcopy("brief processes may be missing, because their directory was too full for their "
                 "segments to wait in; use a shorter --delay, or a larger ITT_TOP_DIR"));
    for (size_t error = 0; error < LENGTH(losses->uncollected); error++)
        add_problem(
            &list, PROBLEM_NOT_COLLECTED, losses->uncollected[error].processes,
            xprintf("process %d could not make a segment in %s, so its tasks are missing: %s",
                    losses->uncollected[error].first_pid, dir, explain_failure((int)error)));
    return list;
}

void losses_report(struct losses *losses, uint64_t made, const char *dir,
                   const problem_list *others, const struct sink *sink)
{
    const uint64_t explained = losses->found + losses->unreadable.count + losses->more_unreadable +
                               losses->missed + losses->now.unopened + losses->now.forbidden;
    losses->lost = made > explained && !losses->now.dir_error ? made - explained : 0;

    problem_list now = describe(losses, dir);
    VEC_EACH (other, others)
        problems_set(&now, other);
    /* Taking each present problem off the old list leaves those that are over. */
    VEC_EACH (problem, &now) {
        if (problems_set(&losses->problems, problem))
            sink_tell_problem(sink, problem);
        problems_set(&losses->problems, &(struct problem){problem->kind, 0, problem->message});
    }
    VEC_EACH (old, &losses->problems)
        sink_tell_problem(sink, &(struct problem){old->kind, 0, old->message});
    problems_free(&losses->problems);
    losses->problems = now;
}

void losses_free(struct losses *losses)
{
    strings_free(&losses->unreadable);
    problems_free(&losses->problems);
}
