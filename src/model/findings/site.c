#include "model/findings/site.h"

#include "model/data/pseudo.h"
#include "model/query/calls.h"
#include "util/text.h"

static bool is_frame(const struct path *path)
{
    return path && path_is_facet(path);
}

/* Pseudo functions and code without symbols, such as "[libz.so.1]", are in brackets. */
static bool is_named(const struct path *function)
{
    return function->key.domain[0] && function->key.name[0] != '[';
}

/* A sanitizer's runtime has line numbers, and those take the place of its module's name. */
static bool is_system_source(const char *source)
{
    return source && (text_starts_with(source, "/usr/include/") ||
                      strstr(source, "/libsanitizer/") || strstr(source, "/include/c++/"));
}

static bool is_in_runtime(const struct path *function)
{
    static const char *const modules[] = {"libc.so",  "libm.so",   "libstdc++",   "libc++",
                                          "libgcc_s", "ld-linux",  "libpthread.", "libasan.",
                                          "[vdso]",   "libitt-top"};
    const struct path_key *const key = &function->key;
    for (size_t i = 0; i < LENGTH(modules); i++)
        if (text_starts_with(key->domain, modules[i]))
            return true;
    return strcmp(key->name, "_start") == 0 || is_system_source(function->source) ||
           call_is_library_wrapper(&(struct call){key->name, .place = key->domain});
}

/* A library with line numbers is likely the user's own, and its location names no module. */
static bool is_in_library(const struct path *function)
{
    const char *const suffix = strstr(function->key.domain, ".so");
    return source_is_python_library(function->source) ||
           (suffix && (!suffix[3] || suffix[3] == '.') && !strchr(suffix, ':'));
}

/* Users do not know a library's inlined functions, or those that are private in Python. */
static bool is_internal(const struct path *function)
{
    const char *const name = function->key.name;
    return source_is_python_library(function->source)
               ? name[0] == '_' || strstr(name, "._") || strchr(name, '<')
               : function_line(function) != NULL;
}

static const struct path *innermost(const struct path *path, bool may_be_in_library)
{
    for (; is_frame(path); path = path->key.parent)
        if (is_named(path) && !is_in_runtime(path) && (may_be_in_library || !is_in_library(path)))
            return path;
    return NULL;
}

const struct path *stack_caller(const struct path *function)
{
    return innermost(function->key.parent, is_in_library(function));
}

/* Whether code without a name, other than the runtime's, ran beneath `outer`. That may be null. */
static bool has_unnamed_code(const struct path *stack, const struct path *outer)
{
    for (; is_frame(stack) && stack != outer; stack = stack->key.parent)
        if (stack->key.domain[0] && !is_named(stack) && !is_in_runtime(stack))
            return true;
    return false;
}

/* A loop that spins on the clock is not the fault of a helper such as now_ms. */
static bool only_reads_clock(struct site site)
{
    const char *const name = site.function->key.name, *const callee = site.callee->key.name;
    return (strstr(callee, "clock_gettime") || strstr(callee, "gettimeofday")) &&
           (strcasestr(name, "now") || strcasestr(name, "time") || strcasestr(name, "clock"));
}

struct site stack_site(const struct path *stack)
{
    /* If only `main` stands above a library, that library is the program. */
    struct site site = {.function = innermost(stack, false)};
    if (!site.function || !stack_caller(site.function))
        site.function = innermost(stack, true);
    /* In a stripped program the outermost function may be all that has a name. It says nothing. */
    if ((!site.function || !innermost(site.function->key.parent, true)) &&
        has_unnamed_code(stack, site.function))
        return (struct site){0};

    for (const struct path *path = stack; is_frame(path) && path != site.function;
         path = path->key.parent) {
        if (is_named(path) && !is_internal(path) && (site.function || !site.callee))
            site.callee = path;
    }
    if (site.function && site.callee && only_reads_clock(site) && stack_caller(site.function))
        site = (struct site){stack_caller(site.function), site.callee, site.function};
    return site.function ? site : (struct site){.function = site.callee};
}

bool stack_is_in_python_library(const struct path *stack)
{
    const struct path *const function = stack_site(stack).function;
    return function && source_is_python_library(function->source);
}

bool function_holds_lambda(const struct path *function)
{
    return text_starts_with(function->key.name, "std::thread::") &&
           strstr(function->key.name, "{lambda");
}

const struct path *stack_entry_function(const struct path *stack)
{
    const struct path *entry = NULL;
    for (; is_frame(stack); stack = stack->key.parent) {
        const char *const name = stack->key.name;
        if ((is_named(stack) && !is_in_runtime(stack)) ||
            (function_holds_lambda(stack) && !(entry && strstr(entry->key.name, "lambda"))))
            entry = stack;
        else if (strcmp(name, STACK_CUT) == 0 || strcmp(name, STACK_CALLERS_UNKNOWN) == 0)
            return NULL;
    }
    return entry;
}

const char *function_line(const struct path *function)
{
    const char *const location = function->key.domain, *const slash = strrchr(location, '/');
    return !strchr(location, ':') ? NULL : slash ? slash + 1 : location;
}
