#include "tui/widgets/dialog.h"

#include "tui/widgets/keymap.h"

enum { MAX_WIDTH = 100, MARGIN = 2 };

void dialog_close(struct dialog *dialog)
{
    VEC_EACH (entry, &dialog->entries) {
        free(entry->term);
        free(entry->text);
    }
    vec_free(&dialog->entries);
    *dialog = (struct dialog){0};
}

void dialog_open(struct dialog *dialog, const char *title, dialog_chooser *chosen, void *context)
{
    dialog_close(dialog);
    dialog->title = title;
    dialog->chosen = chosen;
    dialog->context = context;
}

void dialog_add(struct dialog *dialog, const char *term, const char *text)
{
    vec_push(&dialog->entries, (struct dialog_entry){xstrcopy(term), xstrcopy(text)});
}

/* Draws the entries that are scrolled into the rectangle. Returns the lines of all entries. */
static int draw_entries(const struct dialog *dialog, struct rect rect, int term_width)
{
    int lines = 0;
    VEC_EACH (entry, &dialog->entries) {
        lines += !entry->term && lines > 0;
        struct pen pen = pen_at(rect, lines - dialog->top);
        if (dialog->chosen && entry - dialog->entries.items == dialog->selected)
            pen.highlight = theme(ROLE_SELECTED);

        struct pen term = pen_reserve(&pen, entry->term ? term_width : 0);
        pen_put(&term, theme(ROLE_ACCENT), entry->term ? entry->term : "");
        pen_fill(&term, 0);
        if (dialog->chosen || !entry->term) {
            if (display_width(entry->text) > pen_remaining(&pen))
                pen_put_right(&pen, 0, glyphs->ellipsis);
            pen_put(&pen, entry->term ? 0 : theme(ROLE_BOLD), entry->text);
            pen_fill(&pen, 0);
            lines++;
        } else {
            /* A negative skip starts the text that many lines down. */
            const struct rect rest = {rect.y, rect.x + term_width, rect.height,
                                      rect.width - term_width};
            const int taken = draw_wrapped(rest, 0, entry->text, dialog->top - lines);
            lines += MAX(taken, 1);
        }
    }
    return lines;
}

static void draw_box(struct rect box, const char *title, const char *footer)
{
    for (int line = 0; line < box.height; line++) {
        /* A blank column on each side keeps the box clear of what is behind it. */
        struct pen margin =
            pen_at((struct rect){box.y, box.x - 1, box.height, box.width + 2}, line);
        pen_fill(&margin, 0);

        const bool is_last = line == box.height - 1, is_edge = line == 0 || is_last;
        struct pen pen = pen_at(box, line);
        pen_put(&pen, theme(ROLE_ACCENT),
                is_edge ? glyphs->corners[is_last ? 2 : 0] : glyphs->side);
        pen_put_right(&pen, theme(ROLE_ACCENT),
                      is_edge ? glyphs->corners[is_last ? 3 : 1] : glyphs->side);
        if (is_edge) {
            pen_put(&pen, theme(ROLE_ACCENT), glyphs->rule);
            pen_printf(&pen, theme(is_last ? ROLE_DIM : ROLE_BOLD), " %s ",
                       is_last ? footer : title);
        }
        pen_repeat(&pen, is_edge ? theme(ROLE_ACCENT) : 0, is_edge ? glyphs->rule : " ", box.width);
    }
}

void dialog_draw(struct dialog *dialog)
{
    int term_width = 0, text_width = display_width(dialog->title) + 2 * MARGIN;
    VEC_EACH (entry, &dialog->entries) {
        term_width = MAX(term_width, entry->term ? display_width(entry->term) + MARGIN : 0);
        text_width = MAX(text_width, display_width(entry->text));
    }
    const int width = MIN(MIN(term_width + text_width, MAX_WIDTH), COLS - 2 * MARGIN);
    const int lines = draw_entries(dialog, (struct rect){.width = width}, term_width);
    const int height = MAX(MIN(lines, LINES - 2), 0);

    dialog->inside = (struct rect){(LINES - height) / 2, (COLS - width) / 2, height, width};
    if (dialog->chosen)
        dialog->top = CLAMP(dialog->top, dialog->selected - height + 1, dialog->selected);
    dialog->top = CLAMP(dialog->top, 0, lines - height);
    draw_box((struct rect){dialog->inside.y - 1, dialog->inside.x - MARGIN, height + 2,
                           width + 2 * MARGIN},
             dialog->title,
             dialog->is_checklist           ? "Space shows or hides, Esc closes"
             : dialog->chosen               ? "Enter chooses, Esc cancels"
             : dialog->top + height < lines ? "Down for more, Esc closes"
                                            : "Esc closes");
    draw_entries(dialog, dialog->inside, term_width);
}

static void handle(struct dialog *dialog, int request)
{
    const int page = MAX(dialog->inside.height - 1, 1);
    const int moves[] = {
        [REQUEST_UP] = -1,          [REQUEST_DOWN] = 1,           [REQUEST_PAGE_UP] = -page,
        [REQUEST_PAGE_DOWN] = page, [REQUEST_FIRST] = -INT16_MAX, [REQUEST_LAST] = INT16_MAX};
    const int move = request < (int)LENGTH(moves) ? moves[request] : 0;

    if (move && dialog->chosen) {
        dialog->selected = CLAMP(dialog->selected + move, 0, (int)dialog->entries.count - 1);
    } else if (move) {
        dialog->top = CLAMP(dialog->top + move, 0, INT16_MAX);
    } else if (request == REQUEST_ENTER || request == REQUEST_BACK || request == REQUEST_QUIT ||
               (request != REQUEST_NONE && !dialog->chosen)) {
        dialog_chooser *const chosen = request == REQUEST_ENTER ? dialog->chosen : NULL;
        void *const context = dialog->context;
        const size_t index = (size_t)dialog->selected;
        const int top = dialog->top;
        dialog_close(dialog);
        if (chosen)
            chosen(context, index);
        if (dialog->is_checklist) {
            dialog->selected = (int)index;
            dialog->top = top;
        }
    }
}

void dialog_take_key(struct dialog *dialog, int key)
{
    const int request = keys_request(common_keys, key);
    const bool moves = request == REQUEST_UP || request == REQUEST_DOWN;

    if (dialog->is_checklist) {
        handle(dialog, key == ' '                   ? REQUEST_ENTER
                       : request == REQUEST_COLUMNS ? REQUEST_BACK
                                                    : request);
        return;
    }
    /* In a menu, an entry's first letter chooses it. */
    for (size_t i = 0; dialog->chosen && !moves && i < dialog->entries.count; i++) {
        if (dialog->entries.items[i].term[0] == key) {
            dialog->selected = (int)i;
            handle(dialog, REQUEST_ENTER);
            return;
        }
    }
    handle(dialog, request);
}

void dialog_click(struct dialog *dialog, int y, int x)
{
    const struct rect inside = dialog->inside;
    const bool is_inside = y >= inside.y && y < inside.y + inside.height && x >= inside.x &&
                           x < inside.x + inside.width;
    dialog->selected = is_inside ? y - inside.y + dialog->top : 0;
    handle(dialog, is_inside ? REQUEST_ENTER : REQUEST_BACK);
}
