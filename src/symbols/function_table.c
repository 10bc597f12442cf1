#include "symbols/function_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "segment/terms.h"
#include "symbols/demangle.h"
#include "util/map.h"

static uint32_t hash_more(uint32_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    return hash;
}

/*
 * Demangling a large library takes seconds, so namesakes are sought among the symbols themselves.
 * They start with the same identifiers: "mesh" and "refine" in _ZNK4mesh6refineEi.
 */
struct stem {
    uint32_t hash;    /* of those identifiers */
    const char *rest; /* what follows them in a symbol of C++; otherwise empty */
};

static struct stem stem_of(const char *symbol)
{
    enum { RUST_HASH_LENGTH = 17 };
    if (strncmp(symbol, "_R", 2) == 0)
        return (struct stem){0, ""};
    if (strncmp(symbol, "_Z", 2) != 0)
        return (struct stem){hash_more(0, symbol, demangle_stem_length(symbol)), ""};

    uint32_t hash = 0;
    const char *at = symbol + 2 + strspn(symbol + 2, "Z");
    const bool is_nested = *at == 'N';
    at += strspn(at, "NrVKRO");
    at += strncmp(at, "St", 2) == 0 ? 2 : 0;
    do {
        at += *at == 'L';
        if (!isdigit((unsigned char)*at))
            break;
        char *identifier;
        const size_t length = strtoul(at, &identifier, 10);
        if (strnlen(identifier, length) < length ||
            (length == RUST_HASH_LENGTH && *identifier == 'h'))
            return (struct stem){hash, ""};
        hash = hash_more(hash, identifier, length);
        at = identifier + length;
    } while (is_nested);
    return (struct stem){hash, at};
}

/* Prefers `read` to `__read` and `__GI___libc_read`, and then the first in the table. */
static uint32_t rank_of(const char *symbol, const GElf_Sym *entry, int index)
{
    const uint32_t is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
    const uint32_t underscores = (uint32_t)MIN(strspn(symbol, "_"), 3);
    return is_local << 30 | underscores << 28 | (uint32_t)index;
}

static int by_address_and_rank(const void *left, const void *right)
{
    const struct function *const a = left, *const b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->rank, b->rank);
}

static void link_families(function_table *table)
{
    struct function **const newest = xzalloc(table->count + 1, sizeof(struct function *));
    VEC_EACH (function, table) {
        struct function **const known = &newest[function->family % table->count];
        function->sibling = *known ? (*known)->sibling : function;
        if (*known)
            (*known)->sibling = function;
        *known = function;
    }
    free(newest);
}

static void add_symbols(function_table *table, const struct image *image)
{
    const char *file = NULL;
    const int count = dwfl_module_getsymtab(image->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *const symbol =
            dwfl_module_getsym_info(image->module, i, &entry, &address, NULL, NULL, NULL);
        if (!symbol)
            continue;
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            file = *symbol ? symbol : NULL;
        if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || !entry.st_value || !*symbol)
            continue;
        const bool is_static = GELF_ST_BIND(entry.st_info) == STB_LOCAL &&
                               GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT;
        vec_push(table,
                 (struct function){entry.st_value, entry.st_size, symbol, is_static ? file : NULL,
                                   .family = stem_of(symbol).hash, rank_of(symbol, &entry, i)});
    }
}

function_table functions_read(const struct image *image, const struct image *more)
{
    function_table table = {0};
    add_symbols(&table, image);
    if (more)
        add_symbols(&table, more);
    vec_sort(&table, by_address_and_rank);

    size_t kept = 0;
    VEC_EACH (function, &table)
        if (!kept || table.items[kept - 1].start != function->start)
            table.items[kept++] = *function;
    table.count = kept;
    link_families(&table);
    return table;
}

void functions_free(function_table *table)
{
    VEC_EACH (function, table)
        free(function->name);
    vec_free(table);
}

struct function *functions_find(const function_table *table, uint64_t address)
{
    struct function *found = table->items;
    for (size_t left = table->count; left > 1; left -= left / 2)
        found += found[left / 2].start <= address ? left / 2 : 0;
    return table->count && address - found->start < MAX(found->size, 1) ? found : NULL;
}

/* What a name is made of, from the least to the most. */
enum detail { DETAIL_SHORT, DETAIL_PARAMETERS, DETAIL_FILE, DETAILS };

struct member {
    struct function *function;
    char *names[DETAILS];
    const struct claim *claims[DETAILS];
};

/* The first member to want a name, and whether a different function wants it too. */
struct claim {
    const struct member *first;
    bool is_contested;
};

/* The compiler splits and specialises a function into clones such as `parse.cold`. */
static bool is_clone(const struct function *function)
{
    return strchr(function->symbol, '.') != NULL;
}

/* A function has several symbols if it has clones, has versions, or is a constructor. */
static bool is_same_function(const struct member *a, const struct member *b)
{
    const struct function *const first = a->function, *const second = b->function;
    if (strcmp(a->names[DETAIL_PARAMETERS], b->names[DETAIL_PARAMETERS]) != 0)
        return false;
    if (first->file && second->file)
        return first->file == second->file && strcmp(first->symbol, second->symbol) != 0;
    return first->file ? is_clone(first) : !second->file || is_clone(second);
}

static struct member member_of(struct function *function)
{
    /* Rust's symbols have dots of their own, and end with their hash. */
    const char *const symbol = function->symbol;
    const bool is_cxx = strncmp(symbol, "_Z", 2) == 0 && !strstr(symbol, "17h");
    char *const unsuffixed = xprintf("%.*s", (int)strcspn(symbol, is_cxx ? "." : ""), symbol);
    struct member member = {function, .names = {demangle(symbol, NAME_SHORT)}};
    char *const full = member.names[DETAIL_PARAMETERS] = demangle(unsuffixed, NAME_FULL);
    member.names[DETAIL_FILE] =
        function->file ? xprintf("%s (%s)", full, function->file) : xstrcopy(full);
    free(unsuffixed);
    return member;
}

static void claim_name(struct map *claims, struct member *member, enum detail detail)
{
    const char *const name = member->names[detail];
    struct claim *const claim = map_get(&claims[detail], name, strlen(name), sizeof *claim);
    if (!claim->first)
        claim->first = member;
    else if (!is_same_function(claim->first, member))
        claim->is_contested = true;
    member->claims[detail] = claim;
}

static char *chosen_name(const struct member *member)
{
    const struct function *const function = member->function;
    /* A name that was cut may have lost just the part in which it differs. */
    for (enum detail detail = 0; detail < DETAILS; detail++)
        if (!member->claims[detail]->is_contested &&
            strlen(member->names[detail]) < LIMIT_NAME_BYTES)
            return xstrcopy(member->names[detail]);
    return xprintf("%.*s (%.*s%s0x%" PRIx64 ")", LIMIT_NAME_BYTES - 2 * NAME_MAX,
                   member->names[DETAIL_PARAMETERS], NAME_MAX, function->file ? function->file : "",
                   function->file ? " " : "", function->start);
}

/* How much of the stem's rest is still the name, such as template arguments, and not parameters. */
static size_t name_length_in_rest(const char *symbol, const char *rest)
{
    char *const name = demangle(symbol, NAME_SHORT);
    size_t low = 0, high = strlen(rest);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        char *const start = xprintf("%.*s", (int)(rest + middle - symbol), symbol);
        char *const shorter = demangle(start, NAME_SHORT);
        if (strcmp(shorter, name) == 0)
            high = middle;
        else
            low = middle + 1;
        free(shorter);
        free(start);
    }
    free(name);
    return low;
}

/* The digit after C or D says which of a constructor's or destructor's symbols it is. */
static bool start_alike(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (a[i] != b[i] && !(i && b[i] && (a[i - 1] == 'C' || a[i - 1] == 'D')))
            return false;
    return true;
}

static void name_with_namesakes(struct function *wanted)
{
    const char *const rest = stem_of(wanted->symbol).rest;
    const size_t length = name_length_in_rest(wanted->symbol, rest);
    VEC(struct member) members = {0};
    struct function *function = wanted;
    do {
        if (function->family == wanted->family &&
            start_alike(rest, stem_of(function->symbol).rest, length))
            vec_push(&members, member_of(function));
    } while ((function = function->sibling) != wanted);

    struct map claims[DETAILS] = {0};
    VEC_EACH (member, &members)
        for (enum detail detail = 0; detail < DETAILS; detail++)
            claim_name(claims, member, detail);
    /* The others are named too, where all of their own namesakes are sure to be among these. */
    VEC_EACH (member, &members)
        if (!member->function->name && (!*rest || strcmp(member->names[DETAIL_SHORT],
                                                         members.items->names[DETAIL_SHORT]) == 0))
            member->function->name = chosen_name(member);

    for (enum detail detail = 0; detail < DETAILS; detail++) {
        VEC_EACH (member, &members)
            free(member->names[detail]);
        map_free(&claims[detail]);
    }
    vec_free(&members);
}

const char *functions_name(struct function *function)
{
    if (!function->name)
        name_with_namesakes(function);
    return function->name;
}
