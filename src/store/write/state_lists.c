#include "store/write/state_lists.h"

struct listed_row {
    int64_t id;
    uint64_t generation; /* of the last list that had this row */
    uint32_t repeats;    /* how many equal rows followed it in that list */
};

void row_append_key(bytes *key, const struct sql_value *row, int count)
{
    for (const struct sql_value *value = row; value < row + count; value++) {
        const bool is_zero = value->type == SQL_INTEGER && value->integer == 0;
        vec_push(key, (char)(is_zero ? '0' : value->type));
        if (value->type == SQL_TEXT)
            vec_append(key, value->text, strlen(value->text) + 1);
        else if (value->type != SQL_NULL && !is_zero)
            vec_append(key, (const char *)&value->integer, sizeof value->integer);
    }
}

static struct listed_row *row_with_key(struct state_list *list)
{
    return map_get(&list->rows, list->key.items, list->key.count, sizeof(struct listed_row));
}

void state_list_add(struct state_list *list, struct db_writer *writer, enum recording_table table,
                    const struct sql_value *row)
{
    list->key.count = 0;
    row_append_key(&list->key, row, schema_tables[table].column_count);
    struct listed_row *listed = row_with_key(list);
    /* Equal rows are each stored, since a reader refuses a list that has one row twice. */
    if (listed->id && listed->generation == list->generation) {
        listed->repeats++;
        vec_append(&list->key, (const char *)&listed->repeats, sizeof listed->repeats);
        listed = row_with_key(list);
    }
    *listed = (struct listed_row){listed->id ? listed->id : writer_add(writer, table, row),
                                  .generation = list->generation};
    vec_push(&list->next_ids, listed->id);
}

/* Writes the list as ranges of consecutive row ids. Returns how many ranges there were. */
static size_t write_parts(const struct state_list *list, struct db_writer *writer)
{
    const int64_t *const ids = list->ids.items;
    size_t parts = 0;
    for (size_t first = 0, end; first < list->ids.count; first = end, parts++) {
        for (end = first + 1; end < list->ids.count && ids[end] == ids[end - 1] + 1;)
            end++;
        const union list_part_row part = {.first_row = sql_integer(ids[first]),
                                          .row_count = sql_amount(end - first)};
        writer_add_to(writer, TABLE_LIST_PART, list->id, (int64_t)first, part.all);
    }
    return parts;
}

static void forget_unlisted(struct state_list *list)
{
    for (struct listed_row *row = map_first(&list->rows), *next; row; row = next) {
        next = map_next(row);
        if (row->generation != list->generation)
            map_remove(&list->rows, row);
    }
}

int64_t state_list_finish(struct state_list *list, struct db_writer *writer)
{
    const numbers old = list->ids, new = list->next_ids;
    const bool is_same =
        new.count == old.count &&
        (!new.count || memcmp(new.items, old.items, new.count * sizeof *new.items) == 0);
    list->ids = new;
    list->next_ids = old;
    list->next_ids.count = 0;

    if (!is_same) {
        forget_unlisted(list);
        list->id = new.count ? ++writer->last_ids[TABLE_LIST_PART] : 0;
        list->extra_parts += new.count ? write_parts(list, writer) - 1 : 0;
    }
    /*
     * Rows that come and go fragment a list. Once the extra parts have taken as much space as the
     * rows would, forget the rows, so that the next list stores them again as one range.
     */
    enum { PARTS_PER_ROW = 4 };
    if (list->extra_parts > PARTS_PER_ROW * new.count) {
        map_free(&list->rows);
        list->extra_parts = 0;
    }
    list->generation++;
    return list->id;
}

void state_list_free(struct state_list *list)
{
    map_free(&list->rows);
    vec_free(&list->ids);
    vec_free(&list->next_ids);
    vec_free(&list->key);
}
