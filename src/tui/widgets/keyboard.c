#include "tui/widgets/keyboard.h"

#include "util/alloc.h"

enum { ESCAPE_WAIT_MS = 25, SEQUENCE_WAIT_MS = 250, MAX_SEQUENCE_BYTES = 4096 };

/* TERM often names another terminal than the one in use, above all over ssh. These are the
 * sequences of xterm, PuTTY, screen, rxvt and the Linux console, none of which conflict. */
/* clang-format off */
static const struct {
    int key;
    const char *after_escape[4];
} known_sequences[] = {
    {KEY_UP, {"[A", "OA"}}, {KEY_DOWN, {"[B", "OB"}},
    {KEY_RIGHT, {"[C", "OC"}}, {KEY_LEFT, {"[D", "OD"}},
    {KEY_HOME, {"[H", "OH", "[1~", "[7~"}}, {KEY_END, {"[F", "OF", "[4~", "[8~"}},
    {KEY_PPAGE, {"[5~"}}, {KEY_NPAGE, {"[6~"}},
    {KEY_BTAB, {"[Z", "\t"}}, {KEY_ENTER, {"OM"}},
    {KEY_F(1), {"OP", "[11~", "[[A"}}, {KEY_F(3), {"OR", "[13~", "[[C"}},
    {KEY_F(4), {"OS", "[14~", "[[D"}}, {KEY_F(5), {"[15~", "[[E"}},
    {KEY_F(6), {"[17~"}}, {KEY_F(10), {"[21~"}}};
/* clang-format on */

void keyboard_start(void)
{
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_WAIT_MS);
    for (size_t i = 0; i < LENGTH(known_sequences); i++) {
        const char *const *const tails = known_sequences[i].after_escape;
        for (size_t j = 0; j < LENGTH(known_sequences[i].after_escape) && tails[j]; j++) {
            char sequence[8];
            snprintf(sequence, sizeof sequence, "\033%s", tails[j]);
            define_key(sequence, known_sequences[i].key);
        }
    }
}

/* Returns -1 if no key comes in time. */
static int next_key(int wait_ms)
{
    wint_t key;
    timeout(wait_ms);
    const int kind = get_wch(&key);
    return kind == ERR ? -1 : kind == KEY_CODE_YES ? SPECIAL((int)key) : (int)key;
}

/* Skips what follows ESC [ or ESC O, which is parameters and then one final character. */
static void skip_control_sequence(bool has_bracket)
{
    enum { MOUSE_BYTES = 3 };
    int key = next_key(SEQUENCE_WAIT_MS);
    /* The Linux console's function keys and X10 mouse reports have bytes after the final one. */
    const int extra = !has_bracket ? 0 : key == '[' ? 1 : key == 'M' ? MOUSE_BYTES : 0;
    /* rxvt ends its shifted keys with $. */
    for (int i = 0; key >= ' ' && key < '@' && key != '$' && i < MAX_SEQUENCE_BYTES; i++)
        key = next_key(SEQUENCE_WAIT_MS);
    for (int i = 0; i < extra; i++)
        getch();
}

/* Skips a control string, such as a terminal's reply to a query. It ends with BEL or ESC \. */
static void skip_string(void)
{
    int key = ' ';
    for (int i = 0; key >= ' ' && i < MAX_SEQUENCE_BYTES; i++)
        key = next_key(SEQUENCE_WAIT_MS);
    if (key == KEY_ESCAPE)
        next_key(SEQUENCE_WAIT_MS);
}

/* Curses returned a bare ESC, so it knows no key with this sequence. It has already waited for the
 * next byte. Returns the Esc key, or 0 after skipping an unknown sequence. */
static int read_after_escape(void)
{
    const int next = next_key(0);
    if (next == '[' || next == 'O') {
        skip_control_sequence(next == '[');
    } else if (next == ']' || next == 'P' || next == '_' || next == '^') {
        skip_string();
    } else if (next < ' ' || next >= SPECIAL(0)) {
        /* It was the Esc key, and perhaps another key close behind. */
        if (next >= 0)
            ungetch(next >= SPECIAL(0) ? next - SPECIAL(0) : next);
        return KEY_ESCAPE;
    }
    return 0;
}

bool keyboard_read(int *key)
{
    *key = next_key(0);
    if (*key == KEY_ESCAPE)
        *key = read_after_escape();
    return *key >= 0;
}
