#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#include "segment/terms.h"
#include "util/vec.h"

/*
 * These are libiberty's. Each distribution has its header in another place, and conda-forge's gcc
 * has only the library.
 */
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_VERBOSE = 1 << 3 };
typedef void demangle_callback(const char *text, size_t length, void *context);
int cplus_demangle_v3_callback(const char *symbol, int options, demangle_callback *, void *context);
int rust_demangle_callback(const char *symbol, int options, demangle_callback *, void *context);

struct demangled_name {
    jmp_buf too_long;
    size_t length;
    char text[LIMIT_NAME_BYTES + 1];
};

/* A short symbol can expand without limit. The demanglers allocate nothing, so we may jump out. */
static void append_text(const char *text, size_t length, void *context)
{
    struct demangled_name *const name = context;
    const size_t taken = MIN(length, LIMIT_NAME_BYTES - name->length);
    memcpy(name->text + name->length, text, taken);
    name->length += taken;
    if (taken < length)
        longjmp(name->too_long, 1);
}

static bool demangle_into(struct demangled_name *name, const char *symbol, enum name_form form)
{
    name->length = 0;
    if (setjmp(name->too_long))
        return true;
#ifdef HAVE_RUST_DEMANGLE_CALLBACK
    if (rust_demangle_callback(symbol, form == NAME_FULL ? DMGL_VERBOSE : 0, append_text, name))
        return true;
    name->length = 0;
#endif
    return cplus_demangle_v3_callback(symbol, DMGL_ANSI | (form == NAME_FULL ? DMGL_PARAMS : 0),
                                      append_text, name);
}

/* Go's symbols have dots of their own, so only these words are taken for suffixes. */
static const char *const clone_words[] = {"cold",       "constprop",   "isra", "part",
                                          "localalias", "specialized", NULL};
/* These tell apart static functions of one name, once files are linked into one unit. */
static const char *const unique_words[] = {"lto_priv", "llvm", "__uniq", NULL};

/* The length up to the first suffix in `words`, such as ".isra.0", or else to the @version. */
static size_t length_before(const char *symbol, const char *const *words)
{
    const size_t length = strcspn(symbol, "@");
    for (size_t dot = 1; dot < length; dot++)
        for (const char *const *word = words; symbol[dot] == '.' && *word; word++) {
            const size_t after = dot + 1 + strlen(*word);
            if (strncmp(symbol + dot + 1, *word, strlen(*word)) == 0 &&
                (after == length ||
                 (symbol[after] == '.' && isdigit((unsigned char)symbol[after + 1]))))
                return dot;
        }
    return length;
}

size_t demangle_stem_length(const char *symbol)
{
    return MIN(length_before(symbol, clone_words), length_before(symbol, unique_words));
}

/* Rewrites a procedure of a module as "module::procedure", which is never longer. */
static void demangle_fortran(char *symbol)
{
    static const struct {
        const char *start, *middle, *end;
    } compilers[] = {
        {"__", "_MOD_", ""} /* GNU */, {"_QM", "P", ""} /* Flang */, {"", "_mp_", "_"} /* Intel */};
    for (size_t i = 0; i < LENGTH(compilers); i++) {
        const size_t start = strlen(compilers[i].start), end = strlen(compilers[i].end);
        if (strncmp(symbol, compilers[i].start, start) != 0 ||
            !islower((unsigned char)symbol[start]))
            continue;
        const char *const module = symbol + start;
        const char *const middle = strstr(module, compilers[i].middle);
        const char *const procedure = middle ? middle + strlen(compilers[i].middle) : "";
        const size_t length = strlen(procedure);
        if (length <= end || strcmp(procedure + length - end, compilers[i].end) != 0)
            continue;
        char *const name =
            xprintf("%.*s::%.*s", (int)(middle - module), module, (int)(length - end), procedure);
        memcpy(symbol, name, strlen(name) + 1);
        free(name);
        return;
    }
}

char *demangle(const char *symbol, enum name_form form)
{
    static struct demangled_name name;
    const size_t length =
        form == NAME_FULL ? length_before(symbol, clone_words) : demangle_stem_length(symbol);
    char *const plain = xprintf("%.*s", (int)MIN(length, LIMIT_NAME_BYTES), symbol);
    if (length > LIMIT_NAME_BYTES || !demangle_into(&name, plain, form)) {
        demangle_fortran(plain);
        return plain;
    }
    free(plain);
    return xprintf("%.*s", (int)name.length, name.text);
}
