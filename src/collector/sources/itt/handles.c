/* The calls that give the target something to pass to other calls: names, clocks and times. */
#include "collector/base/stamp.h"
#include "collector/core/name_table.h"
#include "collector/sources/itt/entry_points.h"

__itt_domain *call_domain_create(const char *text)
{
    return name_domain_handle(name_of_domain_text(text));
}

__itt_string_handle *call_string_handle_create(const char *text)
{
    return &name_of_text(text)->handle.string;
}

__itt_event call_event_create(const char *text, int length)
{
    return name_event_create(text, length);
}

__itt_clock_domain *call_clock_domain_create(__itt_get_clock_info_fn fn, void *data)
{
    return clock_create(fn, data);
}

void call_clock_domain_reset(void)
{
    clocks_reset();
}

__itt_timestamp call_get_timestamp(void)
{
    return ticks_now();
}
