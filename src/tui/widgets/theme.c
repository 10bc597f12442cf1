#include "tui/widgets/theme.h"

#include "util/alloc.h"

enum { DEFAULT = -1, FIRST_NAME_PAIR = 2 * ROLES };

static struct glyphs chosen_glyphs;
const struct glyphs *const glyphs = &chosen_glyphs;

static void choose_glyphs(bool ascii)
{
#define GLYPH(unicode, fallback) (ascii ? (fallback) : (unicode))
    chosen_glyphs = (struct glyphs){
        .ellipsis = GLYPH("…", ".."),
        .separator = GLYPH(" › ", " > "),
        .called_by = GLYPH(" ← ", " < "),
        .warning = GLYPH("⚠", "!"),
        .note = GLYPH("·", "."),
        .at_least = GLYPH("≥", ">="),
        .times = GLYPH("×", "x"),
        .descending = GLYPH("▼", "v"),
        .ascending = GLYPH("▲", "^"),
        .unfolded = GLYPH("▾", "-"),
        .folded = GLYPH("▸", "+"),
        .leaf = GLYPH("─", "-"),
        .branch = GLYPH("├", "|"),
        .last_branch = GLYPH("└", "`"),
        .trunk = GLYPH("│", "|"),
        .link = GLYPH("↳", "~"),
        .rule = GLYPH("─", "-"),
        .side = GLYPH("│", "|"),
        .corners = {GLYPH("┌", "+"), GLYPH("┐", "+"), GLYPH("└", "+"), GLYPH("┘", "+")},
        .thin_bar = GLYPH("▏", "|"),
        .bar_start = GLYPH("▐", "["),
        .bar_end = GLYPH("▌", "]"),
        .bar_whole = GLYPH("█", "#"),
        .bar_open = GLYPH("▶", ">"),
        .instant = GLYPH("◆", "*"),
        .missing = GLYPH("╱", "/"),
        .cursor = GLYPH("▼", "v"),
        .pointer = GLYPH("▸", ">"),
        .states = {GLYPH("━", "="), GLYPH("╍", "~"), GLYPH("┈", "_")},
        .shades = {GLYPH("░", "."), GLYPH("▒", ":"), GLYPH("▓", "%")},
        .eighths = {" ", GLYPH("▏", " "), GLYPH("▎", " "), GLYPH("▍", " "), GLYPH("▌", "|"),
                    GLYPH("▋", "|"), GLYPH("▊", "|"), GLYPH("▉", "|"), GLYPH("█", "|")},
        .levels = {" ", GLYPH("▁", "_"), GLYPH("▂", "."), GLYPH("▃", ","), GLYPH("▄", "-"),
                   GLYPH("▅", "="), GLYPH("▆", "+"), GLYPH("▇", "*"), GLYPH("█", "#")},
    };
}

static const struct {
    short text_256, back_256, text_8, back_8; /* for terminals of 256 and of 8 colours */
    attr_t always, with_8, without_color;     /* added always, with 8 colours, and with none */
} roles[ROLES] = {
    [ROLE_PLAIN] = {DEFAULT, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_NORMAL, A_NORMAL},
    [ROLE_DIM] = {244, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_DIM, A_DIM},
    [ROLE_BOLD] = {DEFAULT, DEFAULT, DEFAULT, DEFAULT, A_BOLD, A_NORMAL, A_NORMAL},
    [ROLE_ACCENT] = {31, DEFAULT, COLOR_CYAN, DEFAULT, A_BOLD, A_NORMAL, A_NORMAL},
    [ROLE_WARNING] = {202, DEFAULT, COLOR_RED, DEFAULT, A_BOLD, A_NORMAL, A_NORMAL},
    [ROLE_HEADING] = {16, 108, COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_NORMAL, A_UNDERLINE | A_BOLD},
    [ROLE_SELECTED] = {16, 116, COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_NORMAL, A_REVERSE},
    [ROLE_SELECTED_BAR] = {25, 116, COLOR_BLUE, COLOR_CYAN, A_NORMAL, A_NORMAL, A_REVERSE},
    [ROLE_RUNNING] = {28, DEFAULT, COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL, A_NORMAL},
    [ROLE_READY] = {202, DEFAULT, COLOR_RED, DEFAULT, A_NORMAL, A_NORMAL, A_BOLD},
    [ROLE_BLOCKED] = {68, DEFAULT, COLOR_BLUE, DEFAULT, A_NORMAL, A_NORMAL, A_DIM},
    [ROLE_RUNNING_FILL] = {16, 151, COLOR_GREEN, DEFAULT, A_NORMAL, A_UNDERLINE, A_UNDERLINE},
    [ROLE_READY_FILL] = {16, 223, COLOR_RED, DEFAULT, A_NORMAL, A_UNDERLINE, A_UNDERLINE | A_BOLD},
    [ROLE_BLOCKED_FILL] = {16, 153, COLOR_CYAN, DEFAULT, A_NORMAL, A_UNDERLINE,
                           A_UNDERLINE | A_DIM},
    [ROLE_RELATED] = {16, 226, COLOR_BLACK, COLOR_YELLOW, A_BOLD | A_UNDERLINE, A_NORMAL, A_NORMAL},
    [ROLE_ALERT] = {16, 214, COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, A_REVERSE | A_BOLD},
};

/* The colours of names. Each has a contrast of at least 3 to 1 with both white and black.
 * Neighbours are far apart in hue, and the count is prime, so names that differ only in a digit
 * never share a colour. */
static const short palette_256[] = {33,  166, 28,  170, 30,  167, 136, 99,  29, 202,
                                    68,  64,  168, 31,  130, 134, 65,  131, 32, 100,
                                    169, 66,  137, 105, 132, 101, 67,  135, 138};
/* Yellow is unreadable on white, and blue on black. */
static const short palette_8[] = {COLOR_GREEN, COLOR_MAGENTA, COLOR_CYAN, COLOR_RED};

static attr_t styles[ROLES];
static int palette_size;

void theme_start(bool ascii, bool color)
{
    choose_glyphs(ascii);
    color =
        color && has_colors() && start_color() == OK && use_default_colors() == OK && COLORS >= 8;
    /* With more than 256 colours, a colour's number is an RGB value and not a palette index. */
    const bool has_256 = COLORS == 256;

    for (int role = 0; role < ROLES; role++) {
        styles[role] = roles[role].always | (!color    ? roles[role].without_color
                                             : has_256 ? 0
                                                       : roles[role].with_8);
        if (color && role != ROLE_PLAIN) {
            const short text = (short)(has_256 ? roles[role].text_256 : roles[role].text_8);
            init_pair((short)role, text,
                      (short)(has_256 ? roles[role].back_256 : roles[role].back_8));
            init_pair(
                (short)(ROLES + role), text,
                (short)(has_256 ? roles[ROLE_SELECTED].back_256 : roles[ROLE_SELECTED].back_8));
            styles[role] |= COLOR_PAIR(role);
        }
    }
    palette_size = !color ? 0 : (int)(has_256 ? LENGTH(palette_256) : LENGTH(palette_8));
    for (int i = 0; i < palette_size; i++) {
        const short color_number = (has_256 ? palette_256 : palette_8)[i];
        init_pair((short)(FIRST_NAME_PAIR + 2 * i), color_number, DEFAULT);
        init_pair((short)(FIRST_NAME_PAIR + 2 * i + 1), has_256 ? 16 : COLOR_BLACK, color_number);
    }
}

attr_t theme(enum color_role role)
{
    return styles[role];
}

/* The colour pair depends on the text alone, so that a name has the same colour in every run. */
static int pair_of(const char *name)
{
    unsigned index = 0;
    for (; *name; name++)
        index = (index * 4 + (unsigned char)*name) % (unsigned)palette_size;
    return FIRST_NAME_PAIR + 2 * (int)index;
}

attr_t theme_on_selection(enum color_role role)
{
    return palette_size ? COLOR_PAIR(ROLES + role) : styles[ROLE_SELECTED_BAR];
}

attr_t theme_name_bar(const char *name)
{
    return palette_size ? COLOR_PAIR(pair_of(name)) : A_NORMAL;
}

/* Some of the eight colours are unreadable as text on some background. */
attr_t theme_name_text(const char *name)
{
    return palette_size == LENGTH(palette_256) ? theme_name_bar(name) : A_NORMAL;
}

attr_t theme_name_fill(const char *name)
{
    return palette_size ? COLOR_PAIR(pair_of(name) + 1) : A_REVERSE;
}
