// A plugin whose first ITT call has a format: Intel's static part forwards it without its
// arguments.
#include <ittnotify.h>

namespace geometry
{
template <typename T> struct Mesh {
    static T refine(T size)
    {
        return size / 2;
    }
};
} // namespace geometry

extern "C" int plugin_main_once()
{
    __itt_domain *const domain = __itt_domain_create("host");
    __itt_string_handle *const format = __itt_string_handle_create("%s");
    __itt_formatted_metadata_add(domain, format, "first");
    __itt_formatted_metadata_add(domain, format, "second");
    __itt_task_begin_fn(domain, __itt_null, __itt_null,
                        reinterpret_cast<void *>(&geometry::Mesh<float>::refine));
    __itt_task_end(domain);
    return 0;
}
