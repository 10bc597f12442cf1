#include "symbols/function_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "segment/terms.h"
#include "symbols/demangle.h"

static uint32_t hash_append(uint32_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    return hash;
}

/*
 * To name a function we must find the others that have the same short name. Demangling a large
 * library takes seconds, so we compare the symbols' stems first: the identifiers that they start
 * with, such as "mesh" and "refine" in _ZNK4mesh6refineEi.
 */
static uint32_t hash_of_stem(const char *symbol)
{
    enum { RUST_HASH_LENGTH = 17 };
    if (strncmp(symbol, "_R", 2) == 0)
        return 0;
    if (strncmp(symbol, "_Z", 2) != 0)
        return hash_append(0, symbol, demangle_stem_length(symbol));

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
        hash = hash_append(hash, identifier, length);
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
    const struct function_symbol *const a = left, *const b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->rank, b->rank);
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
        vec_push(table, (struct function_symbol){
                            entry.st_value, entry.st_size, symbol, is_static ? file : NULL,
                            .stem_hash = hash_of_stem(symbol), .rank = rank_of(symbol, &entry, i)});
    }
}

function_table functions_read(const struct image *image, const struct image *more)
{
    function_table table = {0};
    add_symbols(&table, image);
    if (more)
        add_symbols(&table, more);
    vec_sort(&table, by_address_and_rank);

    size_t unique = 0;
    VEC_EACH (function, &table)
        if (!unique || table.items[unique - 1].start != function->start)
            table.items[unique++] = *function;
    table.count = unique;
    return table;
}

void functions_free(function_table *table)
{
    VEC_EACH (function, table)
        free(function->name);
    vec_free(table);
}

struct function_symbol *functions_find(const function_table *table, uint64_t address)
{
    const size_t after = vec_partition_point(function, table, function->start <= address);
    struct function_symbol *const found = after ? &table->items[after - 1] : NULL;
    return found && address - found->start < MAX(found->size, 1) ? found : NULL;
}

/* How much a name says, from the shortest form to the longest. */
enum name_detail { DETAIL_SHORT, DETAIL_PARAMETERS, DETAIL_FILE, DETAILS };

/* A function that may share its short name with others, and the names that it could have. */
struct name_candidate {
    const struct function_symbol *function;
    char *names[DETAILS];
};

typedef VEC(struct name_candidate) candidate_list;

/* The compiler splits and specialises a function into clones such as `parse.cold`. */
static bool is_clone(const struct function_symbol *function)
{
    return strchr(function->symbol, '.') != NULL;
}

/* A function has several symbols if it has clones, has versions, or is a constructor. */
static bool is_same_function(const struct name_candidate *a, const struct name_candidate *b)
{
    const struct function_symbol *const first = a->function, *const second = b->function;
    if (strcmp(a->names[DETAIL_PARAMETERS], b->names[DETAIL_PARAMETERS]) != 0)
        return false;
    if (first->file && second->file)
        return first->file == second->file && strcmp(first->symbol, second->symbol) != 0;
    return first->file ? is_clone(first) : !second->file || is_clone(second);
}

static struct name_candidate candidate_of(const struct function_symbol *function)
{
    /* Rust's symbols have dots of their own, and end with their hash. */
    const char *const symbol = function->symbol;
    const bool is_cxx = strncmp(symbol, "_Z", 2) == 0 && !strstr(symbol, "17h");
    char *const unsuffixed = xprintf("%.*s", (int)strcspn(symbol, is_cxx ? "." : ""), symbol);
    struct name_candidate candidate = {function, .names = {demangle(symbol, NAME_SHORT)}};
    char *const full = candidate.names[DETAIL_PARAMETERS] = demangle(unsuffixed, NAME_FULL);
    candidate.names[DETAIL_FILE] =
        function->file ? xprintf("%s (%s)", full, function->file) : xstrcopy(full);
    free(unsuffixed);
    return candidate;
}

/* Whether different functions would have this name. */
static bool is_ambiguous(const candidate_list *candidates, enum name_detail detail,
                         const char *name)
{
    VEC_EACH (a, candidates)
        if (strcmp(a->names[detail], name) == 0)
            for (const struct name_candidate *b = candidates->items; b < a; b++)
                if (strcmp(b->names[detail], name) == 0 && !is_same_function(b, a))
                    return true;
    return false;
}

static char *chosen_name(const candidate_list *candidates, const struct name_candidate *candidate)
{
    const struct function_symbol *const function = candidate->function;
    /* A name that was cut may have lost just the part in which it differs. */
    for (enum name_detail detail = 0; detail < DETAILS; detail++)
        if (!is_ambiguous(candidates, detail, candidate->names[detail]) &&
            strlen(candidate->names[detail]) < LIMIT_NAME_BYTES)
            return xstrcopy(candidate->names[detail]);
    return xprintf("%.*s (%.*s%s0x%" PRIx64 ")", LIMIT_NAME_BYTES - 2 * NAME_MAX,
                   candidate->names[DETAIL_PARAMETERS], NAME_MAX,
                   function->file ? function->file : "", function->file ? " " : "",
                   function->start);
}

static uint32_t hash_of_short_name(struct function_symbol *function)
{
    if (!function->short_hash) {
        char *const name = demangle(function->symbol, NAME_SHORT);
        function->short_hash = hash_append(0, name, strlen(name)) | 1;
        free(name);
    }
    return function->short_hash;
}

const char *functions_name(const function_table *table, struct function_symbol *function)
{
    if (function->name)
        return function->name;
    candidate_list candidates = {0};
    VEC_EACH (other, table)
        if (other->stem_hash == function->stem_hash &&
            hash_of_short_name(other) == hash_of_short_name(function))
            vec_push(&candidates, candidate_of(other));
    VEC_EACH (candidate, &candidates)
        if (candidate->function == function)
            function->name = chosen_name(&candidates, candidate);

    VEC_EACH (candidate, &candidates)
        for (enum name_detail detail = 0; detail < DETAILS; detail++)
            free(candidate->names[detail]);
    vec_free(&candidates);
    return function->name;
}
