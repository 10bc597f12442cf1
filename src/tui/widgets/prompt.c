#include "tui/widgets/prompt.h"

#include <wctype.h>

#include "tui/widgets/keymap.h"
#include "util/text.h"
#include "util/vec.h"

static void edit(char *text, int key)
{
    size_t length = strlen(text);
    if (key == SPECIAL(KEY_BACKSPACE) || key == '\177' || key == '\b') {
        /* The bytes of a UTF-8 character after its first start with the bits 10. */
        while (length > 0 && (text[--length] & 0xc0) == 0x80)
            continue;
    } else if (key == CONTROL('U') || key == KEY_ESCAPE) {
        length = 0;
    } else if (key < SPECIAL(0) && iswprint((wint_t)key) && length + MB_CUR_MAX < PROMPT_BYTES) {
        const int added = wctomb(text + length, key);
        length += (size_t)MAX(added, 0);
    }
    text[length] = '\0';
}

void prompt_take_key(struct prompt *prompt, int key)
{
    const bool accepts = keys_request(common_keys, key) == REQUEST_ENTER;
    void (*const callback)(void *) = accepts ? prompt->accepted : prompt->changed;
    if (accepts || key == KEY_ESCAPE)
        prompt->label = NULL;
    edit(prompt->text, key);
    if (callback)
        callback(prompt->context);
}

void prompt_draw(const struct prompt *prompt, struct pen *pen)
{
    pen_printf(pen, theme(ROLE_SELECTED), " %s: ", prompt->label);
    pen_put(pen, 0, " ");
    pen_shorten(pen, 0, prompt->text, 1);
    pen_put(pen, A_REVERSE, " ");
}
