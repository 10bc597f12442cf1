#include "tui/widgets/theme.h"

#include "util/alloc.h"
#include "util/map.h"

enum { DEFAULT = -1, FIRST_NAME_PAIR = 16 };

static const struct glyphs unicode = {
    .ellipsis = "…",
    .crumb = " › ",
    .warning = "⚠",
    .at_least = "≥",
    .times = "×",
    .descending = "▼",
    .ascending = "▲",
    .unfolded = "▾",
    .folded = "▸",
    .leaf = "─",
    .branch = "├",
    .last_branch = "└",
    .trunk = "│",
    .link = "↳",
    .rule = "─",
    .side = "│",
    .corners = {"┌", "┐", "└", "┘"},
    .tick = "▏",
    .bar_start = "▐",
    .bar_end = "▌",
    .bar_whole = "█",
    .bar_open = "▶",
    .instant = "◆",
    .missing = "╱",
    .cursor = "▼",
    .pointer = "▸",
    .shades = {"░", "▒", "▓"},
    .eighths = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
    .levels = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
};

static const struct glyphs ascii_only = {
    .ellipsis = "..",
    .crumb = " > ",
    .warning = "!",
    .at_least = ">=",
    .times = "x",
    .descending = "v",
    .ascending = "^",
    .unfolded = "-",
    .folded = "+",
    .leaf = "-",
    .branch = "|",
    .last_branch = "`",
    .trunk = "|",
    .link = "~",
    .rule = "-",
    .side = "|",
    .corners = {"+", "+", "+", "+"},
    .tick = "|",
    .bar_start = "[",
    .bar_end = "]",
    .bar_whole = "#",
    .bar_open = ">",
    .instant = "*",
    .missing = "/",
    .cursor = "v",
    .pointer = ">",
    .shades = {".", ":", "%"},
    .eighths = {" ", " ", " ", " ", "|", "|", "|", "|", "|"},
    .levels = {" ", "_", ".", ",", "-", "=", "+", "*", "#"},
};

static const struct {
    short text_256, back_256, text_8, back_8;
    attr_t always, with_8, without_color;
} roles[ROLES] = {
    [ROLE_PLAIN] = {DEFAULT, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_NORMAL, A_NORMAL},
    [ROLE_DIM] = {244, DEFAULT, DEFAULT, DEFAULT, A_NORMAL, A_DIM, A_DIM},
    [ROLE_BOLD] = {DEFAULT, DEFAULT, DEFAULT, DEFAULT, A_BOLD, A_NORMAL, A_NORMAL},
    [ROLE_ACCENT] = {31, DEFAULT, COLOR_CYAN, DEFAULT, A_BOLD, A_NORMAL, A_NORMAL},
    [ROLE_WARNING] = {202, DEFAULT, COLOR_RED, DEFAULT, A_BOLD, A_NORMAL, A_NORMAL},
    [ROLE_HEADING] = {16, 108, COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_NORMAL, A_UNDERLINE | A_BOLD},
    [ROLE_SELECTED] = {16, 116, COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_NORMAL, A_REVERSE},
    [ROLE_SELECTED_SHAPE] = {25, 116, COLOR_BLUE, COLOR_CYAN, A_NORMAL, A_NORMAL, A_REVERSE},
    [ROLE_ALERT] = {16, 214, COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, A_REVERSE | A_BOLD},
};

/* Neighbours are far apart in hue, and the most distinct come first. */
static const short palette_256[] = {33,  172, 70, 170, 37,  167, 105,
                                    142, 205, 35, 137, 135, 67,  174};
static const short palette_8[] = {COLOR_GREEN, COLOR_MAGENTA, COLOR_CYAN, COLOR_YELLOW, COLOR_RED};

const struct glyphs *glyphs = &ascii_only;
static attr_t styles[ROLES];
static int palette_size;
static struct map name_pairs; /* int, by interned name */

void theme_start(bool ascii, bool color)
{
    glyphs = ascii ? &ascii_only : &unicode;
    color =
        color && has_colors() && start_color() == OK && use_default_colors() == OK && COLORS >= 8;
    /* Beyond 256, numbers are red, green and blue rather than places in the palette. */
    const bool rich = COLORS == 256;

    for (int role = 0; role < ROLES; role++) {
        styles[role] = roles[role].always | (!color ? roles[role].without_color
                                             : rich ? 0
                                                    : roles[role].with_8);
        if (color && role != ROLE_PLAIN) {
            init_pair((short)role, (short)(rich ? roles[role].text_256 : roles[role].text_8),
                      (short)(rich ? roles[role].back_256 : roles[role].back_8));
            styles[role] |= COLOR_PAIR(role);
        }
    }
    palette_size = !color ? 0 : (int)(rich ? LENGTH(palette_256) : LENGTH(palette_8));
    for (int i = 0; i < palette_size; i++) {
        const short tone = (rich ? palette_256 : palette_8)[i];
        init_pair((short)(FIRST_NAME_PAIR + 2 * i), tone, DEFAULT);
        init_pair((short)(FIRST_NAME_PAIR + 2 * i + 1), rich ? 16 : COLOR_BLACK, tone);
    }
}

void theme_stop(void)
{
    map_free(&name_pairs);
}

attr_t theme(enum role role)
{
    return styles[role];
}

/* In order of first sight, so that the names which are seen together differ most. */
static int pair_of(const char *name)
{
    const size_t seen = map_count(&name_pairs);
    int *const pair = MAP_GET(int, &name_pairs, name);
    if (!*pair)
        *pair = FIRST_NAME_PAIR + 2 * (int)(seen % (size_t)palette_size);
    return *pair;
}

attr_t theme_name_shape(const char *name)
{
    return palette_size ? COLOR_PAIR(pair_of(name)) : A_NORMAL;
}

/* Some of the eight colours are unreadable as text on some background. */
attr_t theme_name_text(const char *name)
{
    return palette_size == LENGTH(palette_256) ? theme_name_shape(name) : A_NORMAL;
}

attr_t theme_name_fill(const char *name)
{
    return palette_size ? COLOR_PAIR(pair_of(name) + 1) : A_REVERSE;
}
