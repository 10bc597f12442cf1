#include "tui/widgets/field.h"

void fields_lay_out(field_list *fields, const struct field *sorted, int width)
{
    enum { LAST_RANK = 32 };

    /* Each field has a space before it. */
    int room = width, shown = 0, stretching = 0;

    VEC_EACH (field, fields)
        field->shown_width = 0;
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        VEC_EACH (field, fields) {
            if ((field == sorted ? MIN(field->rank, 1) : field->rank) != rank ||
                (rank > 0 && field->width + 1 > room))
                continue;
            field->shown_width = field->width;
            room -= field->width + 1;
            shown++;
            stretching += field->stretches;
        }
    }
    /* Room to spare goes to a margin on the right, then to wider gaps, then to what stretches. */
    room -= room > 0;
    const int gap = room >= shown ? 2 : 1;
    room -= (gap - 1) * (shown - 1);

    int x = 1;
    VEC_EACH (field, fields) {
        if (field->shown_width && field->stretches) {
            const int extra = room / stretching--;
            field->shown_width = MAX(field->shown_width + extra, 1);
            room -= extra;
        }
        field->x = x;
        x += field->shown_width ? field->shown_width + gap : 0;
    }
}
