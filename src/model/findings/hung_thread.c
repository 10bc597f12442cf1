#include "model/findings/hung_thread.h"

#include "model/findings/site.h"

const struct snapshot *profile_last_threads(const struct profile *profile)
{
    return process_last_threads(profile->process, profile->snapshot);
}

const struct rule_subject *thread_present_subject(const struct profile *profile,
                                                  const struct thread_state *thread)
{
    const struct open_task *const task = thread_current_task(profile_last_threads(profile), thread);
    return task ? profile_task(profile, task->path)
                : profile_outside(profile, process_thread(profile->process, thread->id));
}

void thread_append_name(char **text, const struct profile *profile,
                        const struct thread_state *thread)
{
    const struct open_task *const task = thread_current_task(profile_last_threads(profile), thread);
    const struct path *const place = task            ? task->path
                                     : thread->stack ? stack_site(thread->stack).function
                                                     : NULL;
    if (!thread->name[0] ||
        thread_is_unnamed(profile->process, process_thread(profile->process, thread->id)))
        xappendf(text, "thread %d", thread->tid);
    else
        xappendf(text, "%s", thread->name);
    if (place)
        xappendf(text, " in %s", place->title);
}
