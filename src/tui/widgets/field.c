#include "tui/widgets/field.h"

enum { MAX_RANK = 64 };

/* Chooses the fields to show, and returns the width left over. Each has a space before it. */
static int choose(field_list *fields, const struct field *sorted, int room)
{
    /* A text field may grow to this width before fields of a higher rank get any room. */
    const int fair_width = room / 5;
    bool has_dropped = false;

    for (int rank = 0; rank <= MAX_RANK; rank++) {
        VEC_EACH (field, fields) {
            if (MIN(field->rank, field == sorted ? 1 : MAX_RANK) != rank ||
                (field->is_blank && field != sorted && rank > 0))
                continue;
            /* A narrow chart must not take the place of a more useful figure that did not fit. */
            if (rank > 0 && (field->width + 1 > room || (has_dropped && !field->get))) {
                has_dropped = true;
                continue;
            }
            const int extra = rank > 0 ? MIN(MIN(field->wanted_width, fair_width), room - 1) : 0;
            field->shown_width = MAX(field->width, extra);
            room -= field->shown_width + 1;
        }
    }
    return room;
}

/* Widens the fields whose text would be cut, first with the room left over, and then with the room
 * that other text fields do not need. Returns the room that is still left. */
static int widen_text(field_list *fields, int room)
{
    VEC_EACH (field, fields) {
        int missing = field->shown_width ? MAX(field->wanted_width - field->shown_width, 0) : 0;
        const int taken = CLAMP(room, 0, missing);
        field->shown_width += taken, room -= taken, missing -= taken;
        VEC_EACH (other, fields) {
            const int needed = MAX(other->wanted_width, display_width(other->title) + 1);
            const int given =
                other->wanted_width ? CLAMP(other->shown_width - needed, 0, missing) : 0;
            other->shown_width -= given, field->shown_width += given, missing -= given;
        }
    }
    return room;
}

void fields_lay_out(field_list *fields, const struct field *sorted, int width)
{
    int shown = 0, stretching = 0;
    VEC_EACH (field, fields)
        field->shown_width = 0;
    int room = widen_text(fields, choose(fields, sorted, width));
    VEC_EACH (field, fields) {
        shown += field->shown_width > 0;
        stretching += field->shown_width && field->stretches;
    }

    /* Room to spare goes to a margin on the right, then to wider gaps, then to what stretches. */
    room -= room > 0;
    const int gap = room >= shown ? 2 : 1;
    room -= (gap - 1) * (shown - 1);

    int x = 1;
    VEC_EACH (field, fields) {
        if (field->shown_width && field->stretches) {
            const int extra = room / MAX(stretching, 1);
            stretching--;
            field->shown_width = MAX(field->shown_width + extra, 1);
            room -= extra;
        }
        field->x = x;
        x += field->shown_width ? field->shown_width + gap : 0;
    }
}
