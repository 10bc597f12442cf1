/* ITT's calls that pause, resume and detach the process, and that name or ignore a thread. */
#include "collector/core/api.h"
#include "collector/sources/itt/entry_points.h"

void call_pause(void)
{
    process_set_collection(COLLECTION_PAUSED);
}

void call_resume(void)
{
    process_set_collection(COLLECTION_ON);
}

void call_detach(void)
{
    process_set_collection(COLLECTION_DETACHED);
}

void call_pause_scoped(__itt_collection_scope scope)
{
    if (scope & __itt_collection_scope_host)
        call_pause();
}

void call_resume_scoped(__itt_collection_scope scope)
{
    if (scope & __itt_collection_scope_host)
        call_resume();
}

const char *call_api_version(void)
{
    return "itt-top " PACKAGE_VERSION;
}

void call_thread_set_name(const char *name)
{
    if (name)
        thread_set_name(0, name, strlen(name));
}

int call_thr_name_set(const char *name, int length)
{
    if (name && length > 0)
        thread_set_name(0, name, strnlen(name, (size_t)length));
    return 0;
}

void call_thread_ignore(void)
{
    thread_ignore();
}
