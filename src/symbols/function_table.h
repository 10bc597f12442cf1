/*
 * The functions of one file, by address. Each has the shortest name that tells it from the others
 * in the symbol table: `parse`, `parse(int)`, `parse (a.c)` or `parse (a.c 0x1140)`.
 */
#pragma once

#include "symbols/image.h"
#include "util/vec.h"

struct function_symbol {
    uint64_t start, size;
    const char *symbol;
    const char *file;    /* the source file of a static function, or null */
    char *name;          /* made on first use */
    uint32_t stem_hash;  /* equal for all functions that could have the same short name */
    uint32_t short_hash; /* of its short name; zero until that is needed */
    uint32_t rank;       /* of several symbols at one address, the lowest gives the name */
};

typedef struct {
    VEC(struct function_symbol) by_address;
    VEC(struct function_symbol *) by_stem; /* and within a stem, by `short_hash` */
} function_table;

/* Reads the symbols of two ELF files, which must outlive the table. `more` may be null. */
function_table functions_read(const struct image *image, const struct image *more);
void functions_free(function_table *table);

/* The function that holds an address, or null. */
struct function_symbol *functions_find(const function_table *table, uint64_t address);
const char *functions_name(const function_table *table, struct function_symbol *function);
