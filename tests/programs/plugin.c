/* A plugin with a static part of its own. */
#include <ittnotify.h>

int plugin_main(void);

static void plugin_work(void)
{
    __itt_domain *const domain = __itt_domain_create("plugins");
    __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)plugin_work);
    __itt_task_end(domain);
}

int plugin_main(void)
{
    __itt_domain *const domain = __itt_domain_create("plugins");
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("plugin"));
    plugin_work();
    __itt_task_end(domain);
    return 0;
}
