#include "symbols/function_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "segment/terms.h"
#include "symbols/demangle.h"
#include "util/map.h"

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

static int by_hashes(const void *left, const void *right)
{
    const struct function_symbol *const a = *(struct function_symbol *const *)left;
    const struct function_symbol *const b = *(struct function_symbol *const *)right;
    return a->stem_hash != b->stem_hash ? COMPARE(a->stem_hash, b->stem_hash)
                                        : COMPARE(a->short_hash, b->short_hash);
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
        vec_push(&table->by_address, (struct function_symbol){entry.st_value, entry.st_size, symbol,
                                                              is_static ? file : NULL,
                                                              .stem_hash = hash_of_stem(symbol),
                                                              .rank = rank_of(symbol, &entry, i)});
    }
}

function_table functions_read(const struct image *image, const struct image *more)
{
    function_table table = {0};
    add_symbols(&table, image);
    if (more)
        add_symbols(&table, more);
    vec_sort(&table.by_address, by_address_and_rank);

    size_t unique = 0;
    VEC_EACH (function, &table.by_address)
        if (!unique || table.by_address.items[unique - 1].start != function->start)
            table.by_address.items[unique++] = *function;
    table.by_address.count = unique;

    VEC_EACH (function, &table.by_address)
        vec_push(&table.by_stem, function);
    vec_sort(&table.by_stem, by_hashes);
    return table;
}

void functions_free(function_table *table)
{
    VEC_EACH (function, &table->by_address)
        free(function->name);
    vec_free(&table->by_address);
    vec_free(&table->by_stem);
}

struct function_symbol *functions_find(const function_table *table, uint64_t address)
{
    const size_t after =
        vec_partition_point(function, &table->by_address, function->start <= address);
    struct function_symbol *const found = after ? &table->by_address.items[after - 1] : NULL;
    return found && address - found->start < MAX(found->size, 1) ? found : NULL;
}

/* How much a name says, from the shortest form to the longest. */
enum name_detail { DETAIL_SHORT, DETAIL_PARAMETERS, DETAIL_FILE, DETAILS };

/* A function that may share its short name with others, and the names that it could have. */
struct name_candidate {
    struct function_symbol *function;
    char *names[DETAILS];
    bool is_ambiguous[DETAILS]; /* different functions would have that name */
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

static struct name_candidate candidate_of(struct function_symbol *function)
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

/* The candidates that would have one name. The list stops growing once two of them differ. */
struct name_use {
    VEC(const struct name_candidate *) candidates;
    bool is_ambiguous;
};

static void mark_ambiguous_names(const candidate_list *candidates, enum name_detail detail)
{
    struct map uses = {0};
    VEC_EACH (candidate, candidates) {
        const char *const name = candidate->names[detail];
        struct name_use *const use = map_get(&uses, name, strlen(name), sizeof *use);
        VEC_EACH (earlier, &use->candidates)
            use->is_ambiguous |= !is_same_function(*earlier, candidate);
        if (!use->is_ambiguous)
            vec_push(&use->candidates, candidate);
    }
    VEC_EACH (candidate, candidates) {
        const char *const name = candidate->names[detail];
        const struct name_use *const use = map_get(&uses, name, strlen(name), sizeof *use);
        candidate->is_ambiguous[detail] = use->is_ambiguous;
    }
    MAP_EACH (struct name_use, use, &uses)
        vec_free(&use->candidates);
    map_free(&uses);
}

static char *chosen_name(const struct name_candidate *candidate)
{
    const struct function_symbol *const function = candidate->function;
    /* Skip names that are over the limit, since cutting them later could make two equal. */
    for (enum name_detail detail = 0; detail < DETAILS; detail++)
        if (!candidate->is_ambiguous[detail] && strlen(candidate->names[detail]) < LIMIT_NAME_BYTES)
            return xstrcopy(candidate->names[detail]);
    return xprintf("%.*s (%.*s%s0x%" PRIx64 ")", LIMIT_NAME_BYTES - 2 * NAME_MAX,
                   candidate->names[DETAIL_PARAMETERS], NAME_MAX,
                   function->file ? function->file : "", function->file ? " " : "",
                   function->start);
}

/* Where the functions with the same two hashes as this one start and end in `by_stem`. */
struct function_range {
    size_t first, end;
};

static struct function_range range_of(const function_table *table, struct function_symbol *function)
{
    return (struct function_range){
        vec_partition_point(other, &table->by_stem, by_hashes(other, &function) < 0),
        vec_partition_point(other, &table->by_stem, by_hashes(other, &function) <= 0)};
}

/* Gives all the functions of one stem their `short_hash`, and so brings namesakes together. */
static void sort_by_short_name(const function_table *table, struct function_range stem)
{
    struct function_symbol **const functions = table->by_stem.items;
    for (size_t i = stem.first; i < stem.end; i++) {
        char *const name = demangle(functions[i]->symbol, NAME_SHORT);
        functions[i]->short_hash = hash_append(0, name, strlen(name)) | 1;
        free(name);
    }
    qsort(functions + stem.first, stem.end - stem.first, VEC_ITEM_SIZE(&table->by_stem), by_hashes);
}

static void assign_names(const function_table *table, struct function_range namesakes)
{
    candidate_list candidates = {0};
    for (size_t i = namesakes.first; i < namesakes.end; i++)
        vec_push(&candidates, candidate_of(table->by_stem.items[i]));
    for (enum name_detail detail = 0; detail < DETAILS; detail++)
        mark_ambiguous_names(&candidates, detail);

    VEC_EACH (candidate, &candidates) {
        candidate->function->name = chosen_name(candidate);
        for (enum name_detail detail = 0; detail < DETAILS; detail++)
            free(candidate->names[detail]);
    }
    vec_free(&candidates);
}

const char *functions_name(const function_table *table, struct function_symbol *function)
{
    if (!function->short_hash)
        sort_by_short_name(table, range_of(table, function));
    if (!function->name)
        assign_names(table, range_of(table, function));
    return function->name;
}
