#include "symbols/functions.h"

#include <ctype.h>
#include <inttypes.h>

#include "symbols/demangle.h"
#include "util/map.h"

static uint32_t hash_more(uint32_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    return hash;
}

/*
 * Demangling a large library takes seconds, so only one family is demangled at a time. A family
 * shares the identifiers that its symbols start with: "mesh" and "refine" in _ZNK4mesh6refineEi.
 */
static uint32_t family_of(const char *symbol)
{
    enum { RUST_HASH_LENGTH = 17 };
    if (strncmp(symbol, "_R", 2) == 0)
        return 0;
    if (strncmp(symbol, "_Z", 2) != 0)
        return hash_more(0, symbol, strcspn(symbol, "@"));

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
            break;
        hash = hash_more(hash, identifier, length);
        at = identifier + length;
    } while (is_nested);
    return hash;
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

function_table functions_read(const struct image *image)
{
    function_table table = {0};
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
        vec_push(&table,
                 (struct function){entry.st_value, entry.st_size, symbol, is_static ? file : NULL,
                                   .family = family_of(symbol), rank_of(symbol, &entry, i)});
    }
    vec_sort(&table, by_address_and_rank);

    size_t kept = 0;
    VEC_EACH (function, &table)
        if (!kept || table.items[kept - 1].start != function->start)
            table.items[kept++] = *function;
    table.count = kept;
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
    for (enum detail detail = 0; detail < DETAILS; detail++)
        if (!member->claims[detail]->is_contested)
            return xstrcopy(member->names[detail]);
    return xprintf("%s (%s%s0x%" PRIx64 ")", member->names[DETAIL_PARAMETERS],
                   function->file ? function->file : "", function->file ? " " : "",
                   function->start);
}

static void name_family(const function_table *table, uint32_t family)
{
    VEC(struct member) members = {0};
    VEC_EACH (function, table)
        if (function->family == family)
            vec_push(&members, member_of(function));

    struct map claims[DETAILS] = {0};
    VEC_EACH (member, &members)
        for (enum detail detail = 0; detail < DETAILS; detail++)
            claim_name(claims, member, detail);
    VEC_EACH (member, &members)
        member->function->name = chosen_name(member);

    for (enum detail detail = 0; detail < DETAILS; detail++) {
        VEC_EACH (member, &members)
            free(member->names[detail]);
        map_free(&claims[detail]);
    }
    vec_free(&members);
}

const char *functions_name(const function_table *table, struct function *function)
{
    if (!function->name)
        name_family(table, function->family);
    return function->name;
}
