#include "store/leap.h"

#include "store/checkpoint.h"

enum { SLOWEST_OF_A_PATH = 3 };

struct slow_place {
    int64_t process, path, sample, instance, duration_ns;
};

/* The slowest of one path in one process, and then its newest. */
struct chosen {
    struct slow_place places[SLOWEST_OF_A_PATH + 1];
};

static void offer(struct map *by_path, const struct slow_place *place)
{
    const int64_t key[] = {place->process, place->path};
    struct slow_place *const places = MAP_GET(struct chosen, by_path, key)->places;
    struct slow_place *least = places;
    for (int i = 0; i < SLOWEST_OF_A_PATH && least->instance != place->instance; i++)
        if (places[i].instance == place->instance || places[i].duration_ns < least->duration_ns)
            least = &places[i];
    if (place->duration_ns >= least->duration_ns)
        *least = *place;
    places[SLOWEST_OF_A_PATH] = *place;
}

static int by_sample(const void *a, const void *b)
{
    return COMPARE(((const struct slow_place *)a)->sample, ((const struct slow_place *)b)->sample);
}

/* `indexes` has the place of each process's update in the list. */
static void add_slow(const struct references *references, int64_t last_sample,
                     const struct map *indexes, update_list *updates)
{
    struct map by_path = {0};
    numbers found =
        INPUT_ASK(references->input,
                  "SELECT process, path, sample, instance, duration_ns FROM slow CROSS JOIN sample "
                  "ON sample.id = slow.sample WHERE slow.sample <= ?1",
                  last_sample);
    NUMBERS_EACH (struct slow_place, place, &found)
        offer(&by_path, place);

    VEC(struct slow_place) wanted = {0};
    MAP_EACH (const struct chosen, chosen, &by_path)
        vec_append(&wanted, chosen->places, LENGTH(chosen->places));
    vec_sort(&wanted, by_sample);
    VEC_EACH (place, &wanted) {
        const size_t *const index = MAP_FIND(size_t, indexes, place->process);
        if (index && *index < updates->count &&
            (place == wanted.items || place[-1].sample != place->sample))
            decoder_read_slow(references, place->sample, &updates->items[*index]);
    }
    vec_free(&wanted);
    vec_free(&found);
    map_free(&by_path);
}

static void read_life(struct decoder *decoder, const struct life *life, struct update *update)
{
    const struct references *const references = decoder->references;
    union sample_row row;
    input_select(references->input, TABLE_SAMPLE, life->sample, life->sample);
    if (!input_next(references->input, TABLE_SAMPLE, row.all) ||
        value_id(row.process) != *(const int64_t *)map_key(life)) {
        input_fail(references->input, "a checkpoint names a sample that is not there");
        return;
    }
    decoder_read_state(decoder, life->sample, &row, update);
    MAP_EACH (const struct sum, sum, &life->sums.by_key) {
        const struct sum_key *const key = sum_key_of(sum);
        sum_export(sum, update);
        vec_last(&update->changes)->path =
            references_path(references, value_integer(key->path), key->is_facet);
    }
    if (!references->input->problem)
        decoder_mark_unread(update, update->identity->begin_ns);
}

update_list leap_read(struct decoder *decoder, int64_t moment, int64_t *last_sample)
{
    struct input *const input = decoder->references->input;
    struct map lives = {0}, indexes = {0};
    update_list updates = {0};
    lives_read(&lives, input, moment);

    *last_sample = 0;
    MAP_EACH (const struct life, life, &lives) {
        const int64_t process = *(const int64_t *)map_key(life);
        *MAP_GET(size_t, &indexes, process) = updates.count;
        read_life(decoder, life, vec_push(&updates, (struct update){0}));
        *last_sample = MAX(*last_sample, life->sample);
    }
    if (input->version >= 2)
        add_slow(decoder->references, *last_sample, &indexes, &updates);
    map_free(&indexes);
    lives_free(&lives);
    return updates;
}
