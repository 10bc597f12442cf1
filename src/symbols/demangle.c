#include "symbols/demangle.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "segment/terms.h"
#include "util/vec.h"

struct demangled {
    jmp_buf too_long;
    size_t length;
    char text[LIMIT_NAME_BYTES + 1];
};

/* A short symbol can expand without limit. The demanglers allocate nothing, so we may jump out. */
static void take_piece(const char *piece, size_t length, void *context)
{
    struct demangled *const name = context;
    const size_t taken = MIN(length, LIMIT_NAME_BYTES - name->length);
    memcpy(name->text + name->length, piece, taken);
    name->length += taken;
    if (taken < length)
        longjmp(name->too_long, 1);
}

static bool demangle_into(struct demangled *name, const char *symbol, enum name_form form)
{
    name->length = 0;
    if (setjmp(name->too_long))
        return true;
    if (rust_demangle_callback(symbol, form == NAME_FULL ? DMGL_VERBOSE : 0, take_piece, name))
        return true;
    name->length = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_ANSI | (form == NAME_FULL ? DMGL_PARAMS : 0),
                                      take_piece, name);
}

char *demangle(const char *symbol, enum name_form form)
{
    static struct demangled name;
    const size_t length = strcspn(symbol, "@");
    char *const plain = xprintf("%.*s", (int)MIN(length, LIMIT_NAME_BYTES), symbol);
    if (length > LIMIT_NAME_BYTES || !demangle_into(&name, plain, form))
        return plain;
    free(plain);
    return xprintf("%.*s", (int)name.length, name.text);
}
