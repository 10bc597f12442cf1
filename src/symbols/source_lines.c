#include "symbols/source_lines.h"

#include <dwarf.h>

enum { MAX_RANGES = 1 << 22, MAX_NESTING = 64 };

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The linker leaves the DWARF of a function that it drops, as if the function were at address 0. */
static void add_unit(line_index *index, Dwarf_Die *unit)
{
    const size_t first = index->count;
    uint64_t dropped_end = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0;
         index->count < MAX_RANGES && (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
        if (!start)
            dropped_end = MAX(dropped_end, end);
        else if (start < end)
            vec_push(index, (struct unit_range){start, end, *unit, 0});
    for (size_t i = first; i < index->count; i++)
        index->items[i].dropped_end = dropped_end;
}

static bool holds_address(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0 && start;)
        if (address >= start && address < end)
            return true;
    return false;
}

line_index lines_read(Dwarf *dwarf, const char **split_file)
{
    line_index index = {0};
    Dwarf_Die die;
    /* The last argument is null, since asking for the sub-DIE would open the unit's .dwo file. */
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Attribute name;
        if (dwarf_attr(&die, DW_AT_dwo_name, &name) || dwarf_attr(&die, DW_AT_GNU_dwo_name, &name))
            *split_file = dwarf_formstring(&name);
        add_unit(&index, &die);
    }
    vec_sort_by(range, &index, range->start);
    return index;
}

/* Moves `scope` to the function or block directly in it that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address, unsigned nesting)
{
    Dwarf_Die child;
    if (nesting > MAX_NESTING || dwarf_child(scope, &child) != 0)
        return false;
    do {
        Dwarf_Die inner = child;
        const int tag = dwarf_tag(&child);
        const bool has_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                              tag == DW_TAG_lexical_block;
        if (tag == DW_TAG_namespace || tag == DW_TAG_module
                ? enter_scope(&inner, address, nesting + 1)
                : has_code && holds_address(&child, address)) {
            *scope = inner;
            return true;
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static bool follow_reference(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die) &&
           dwarf_peel_type(die, die) == 0;
}

/* GCC calls every lambda "operator()", and gives a line only to the class that `this` points to. */
static void locate_lambda(Dwarf_Die die, struct source_line *line)
{
    if (strcmp(line->inlined, "operator()") == 0 && follow_reference(&die, DW_AT_object_pointer) &&
        follow_reference(&die, DW_AT_type) && follow_reference(&die, DW_AT_type) &&
        dwarf_decl_line(&die, &line->lambda_line) == 0)
        line->lambda_file = dwarf_decl_file(&die);
}

size_t lines_at(const line_index *index, uint64_t address, struct source_line lines[MAX_INLINED])
{
    lines[0] = (struct source_line){0};
    const size_t after = vec_partition_point(item, index, item->start <= address);
    const struct unit_range *const range = after ? &index->items[after - 1] : NULL;
    if (!range || address >= range->end)
        return 1;

    Dwarf_Die unit = range->unit, scope = unit;
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&unit, &files, NULL);
    struct source_line *last = lines;
    last->directory = string_attribute(&unit, DW_AT_comp_dir);
    const char *outer = NULL;
    while (enter_scope(&scope, address, 0)) {
        const char *const symbol = string_attribute(&scope, DW_AT_linkage_name);
        const char *const name = symbol ? symbol : string_attribute(&scope, DW_AT_name);
        /* GCC may split a function and inline one part into the other. That is no call. */
        const bool is_part = name && name == outer;
        outer = name ? name : outer;
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine || is_part)
            continue;
        last->file = dwarf_filesrc(files, number_attribute(&scope, DW_AT_call_file), NULL, NULL);
        last->line = (int)number_attribute(&scope, DW_AT_call_line);
        if (!name || last == lines + MAX_INLINED - 1)
            return (size_t)(last - lines) + 1;
        *++last = (struct source_line){.inlined = name, .directory = lines->directory};
        locate_lambda(scope, last);
    }
    /* The line entries of discarded functions overlap real code there, so give no line. */
    Dwarf_Line *const line = address < range->dropped_end ? NULL : dwarf_getsrc_die(&unit, address);
    if (line && dwarf_lineno(line, &last->line) == 0)
        last->file = dwarf_linesrc(line, NULL, NULL);
    return (size_t)(last - lines) + 1;
}
