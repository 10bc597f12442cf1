#include "tui/widgets/keymap.h"

#include <string.h>

/* clang-format off */
const struct key_binding selection_keys[] = {
    {REQUEST_FINDINGS, "F", "What is wrong? All findings, with what to try", .characters = "F"},
    {REQUEST_WHY, "y", "Why is it slow? Running or waiting, and in which function",
     .characters = "y"},
    {REQUEST_SPLIT, "b", "Which one is slow? Split the row by its next metadata key", .characters = "b"},
    {REQUEST_SLOWEST, "S", "What happened in its slowest instances?", .characters = "S"},
    {REQUEST_LOCKS, "L", "Which lock is waited for, and who holds it?", .characters = "L"},
    {0}};

const struct key_binding common_keys[] = {
    {REQUEST_UP, "Up Down k j", "Move", "k", .special = KEY_UP},
    {REQUEST_DOWN, NULL, NULL, "j", .special = KEY_DOWN},
    {REQUEST_LEFT, "Left Right h l", "Move sideways", "h", .special = KEY_LEFT},
    {REQUEST_RIGHT, NULL, NULL, "l", .special = KEY_RIGHT},
    {REQUEST_PAGE_UP, "PgUp PgDn", "Move by a page", .special = KEY_PPAGE},
    {REQUEST_PAGE_DOWN, .special = KEY_NPAGE},
    {REQUEST_FIRST, "Home End g G", "First and last", "g", .special = KEY_HOME},
    {REQUEST_LAST, NULL, NULL, "G", .special = KEY_END},
    {REQUEST_ENTER, "Enter", "Go into the selection", "\r\n", .special = KEY_ENTER},
    {REQUEST_BACK, "Esc", "Step back out; clear the filter", "\033\177", .special = KEY_BACKSPACE},
    {REQUEST_NEXT_SCREEN, "Tab Shift-Tab", "Next and previous screen", .characters = "\t"},
    {REQUEST_PREVIOUS_SCREEN, .special = KEY_BTAB},
    {REQUEST_GO_TO_SCREEN, "0-9", "Go to a screen", .characters = "0123456789"},
    {REQUEST_THREADS, "H D", "Threads and Domains, or back to the tree", .characters = "H"},
    {REQUEST_DOMAINS, .characters = "D"},
    {REQUEST_TREE_OR_FLAT, "F5 t", "Tree or flat", "t", .special = KEY_F(5)},
    {REQUEST_SEARCH, "F3 /", "Search", "/", .special = KEY_F(3)},
    {REQUEST_NEXT_MATCH, "n N", "Next and previous match", .characters = "n"},
    {REQUEST_PREVIOUS_MATCH, .characters = "N"},
    {REQUEST_FILTER, "F4 \\", "Filter; !name leaves a task out", "\\", .special = KEY_F(4)},
    {REQUEST_COLUMNS, "F2", "Choose the columns", .special = KEY_F(2)},
    {REQUEST_SORT, "F6", "Choose the column to sort by", .special = KEY_F(6)},
    {REQUEST_DETAIL, "d", "Make the detail pane large, hide it, or restore it", .characters = "d"},
    {REQUEST_FREEZE, "Space Z", "Freeze or go on; pause or play a recording", .characters = " Z"},
    {REQUEST_EARLIER, "[ ]", "Step back and forth in time", .characters = "["},
    {REQUEST_LATER, .characters = "]"},
    {REQUEST_SEEK_BACK, "{ }", "Seek: 30 seconds, or a tenth of a recording", .characters = "{"},
    {REQUEST_SEEK_FORWARD, .characters = "}"},
    {REQUEST_GO_TO_TIME, "@", "Go to a time of day", .characters = "@"},
    {REQUEST_GO_TO_SCREEN, "O", "The overview of a recording", .characters = "O"},
    {REQUEST_WINDOW, "w", "Window: 1 second, 5 seconds, 1 minute, whole life", .characters = "w"},
    {REQUEST_RESTART_WINDOW, "r", "Restart the window from now", .characters = "r"},
    {REQUEST_BASELINE, "B", "Compare with this window from now on, or stop that", .characters = "B"},
    {REQUEST_MARK_IDLE, .characters = "i"},
    {REQUEST_WARNINGS, "!", "Explain the warnings", .characters = "!"},
    {REQUEST_INTERRUPT, "P", "Where perf is refused, sample by brief stops (--interrupt)", .characters = "P"},
    {REQUEST_EXPORT, "e", "Export what is on screen, or the history held", .characters = "e"},
    {REQUEST_REDRAW, "Ctrl-L", "Redraw", .characters = "\f"},
    {REQUEST_HELP, "F1 ?", "This help", "?", .special = KEY_F(1)},
    {REQUEST_QUIT, "F10 q", "Quit", "q", .special = KEY_F(10)},
    {0}};
/* clang-format on */

int keys_request(const struct key_binding *keymap, int key)
{
    for (const struct key_binding *binding = keymap; key && binding->request; binding++)
        if (key < 0x80 ? binding->characters && strchr(binding->characters, key)
                       : key == SPECIAL(binding->special))
            return binding->request;
    return REQUEST_NONE;
}
