#include "recording/made_up.h"

struct recorder *start_file(const char *path)
{
    char *problem;
    struct recorder *const recorder = recorder_prepare(path, false, &problem);
    cr_assert(recorder != NULL, "%s", problem);
    return recorder;
}

void record(struct recorder *recorder, const struct update *update)
{
    recorder_sink(recorder).update(recorder, update);
    recorder_sink(recorder).moment(recorder, update->snapshot.time_ns);
}

int64_t finish_file(struct recorder *recorder, const char *path)
{
    char *const problem = recorder_close(recorder);
    cr_assert(problem == NULL, "%s", problem);
    return strtoll(run_ok("stat -c %%s %s", path), NULL, 10);
}
