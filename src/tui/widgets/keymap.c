#include "tui/widgets/keymap.h"

#include <string.h>

/* clang-format off */
const struct key_binding selection_keys[] = {
    {REQUEST_WHY, "y", "Why is it slow? Running or waiting, and in which function", "y", 0},
    {REQUEST_SPLIT, "b", "Which one is slow? Split the row by its next metadata key", "b", 0},
    {REQUEST_SLOW, "S", "What happened in its slowest instances?", "S", 0},
    {REQUEST_LOCKS, "L", "Which lock is waited for, and who holds it?", "L", 0},
    {0}};

const struct key_binding common_keys[] = {
    {REQUEST_UP, "Up Down k j", "Move", "k", KEY_UP},
    {REQUEST_DOWN, NULL, NULL, "j", KEY_DOWN},
    {REQUEST_LEFT, "Left Right h l", "Move sideways", "h", KEY_LEFT},
    {REQUEST_RIGHT, NULL, NULL, "l", KEY_RIGHT},
    {REQUEST_PAGE_UP, "PgUp PgDn", "Move by a page", "", KEY_PPAGE},
    {REQUEST_PAGE_DOWN, NULL, NULL, "", KEY_NPAGE},
    {REQUEST_FIRST, "Home End g G", "First and last", "g", KEY_HOME},
    {REQUEST_LAST, NULL, NULL, "G", KEY_END},
    {REQUEST_ENTER, "Enter", "Go into the selection", "\r\n", KEY_ENTER},
    {REQUEST_BACK, "Esc", "Step back out; clear the filter", "\033\177", KEY_BACKSPACE},
    {REQUEST_NEXT_SCREEN, "Tab Shift-Tab", "Next and previous screen", "\t", 0},
    {REQUEST_PREVIOUS_SCREEN, NULL, NULL, "", KEY_BTAB},
    {REQUEST_SCREEN, "0-9", "Go to a screen", "0123456789", 0},
    {REQUEST_THREADS, "H D", "Threads and Domains, or back to the tree", "H", 0},
    {REQUEST_DOMAINS, NULL, NULL, "D", 0},
    {REQUEST_TREE_OR_FLAT, "F5 t", "Tree or flat", "t", KEY_F(5)},
    {REQUEST_SEARCH, "F3 /", "Search", "/", KEY_F(3)},
    {REQUEST_NEXT_MATCH, "n N", "Next and previous match", "n", 0},
    {REQUEST_PREVIOUS_MATCH, NULL, NULL, "N", 0},
    {REQUEST_FILTER, "F4 \\", "Filter; !name leaves a task out", "\\", KEY_F(4)},
    {REQUEST_SORT, "F6", "Choose the column to sort by", "", KEY_F(6)},
    {REQUEST_DETAIL, "d", "Make the detail pane large, hide it, or restore it", "d", 0},
    {REQUEST_FREEZE, "Space Z", "Freeze or go on; pause or play a recording", " Z", 0},
    {REQUEST_EARLIER, "[ ]", "Step back and forth in time", "[", 0},
    {REQUEST_LATER, NULL, NULL, "]", 0},
    {REQUEST_SEEK_BACK, "{ }", "Seek: 30 seconds, or a tenth of a recording", "{", 0},
    {REQUEST_SEEK_FORWARD, NULL, NULL, "}", 0},
    {REQUEST_GO_TO_TIME, "@", "Go to a time of day", "@", 0},
    {REQUEST_SCREEN, "O", "The overview of a recording", "O", 0},
    {REQUEST_WINDOW, "w", "Window: 1 second, 5 seconds, 1 minute, whole life", "w", 0},
    {REQUEST_RESTART, "r", "Restart the window from now", "r", 0},
    {REQUEST_WARNINGS, "!", "Explain the warnings", "!", 0},
    {REQUEST_EXPORT, "e", "Export what is on screen, or the history held", "e", 0},
    {REQUEST_REDRAW, "Ctrl-L", "Redraw", "\f", 0},
    {REQUEST_HELP, "F1 ?", "This help", "?", KEY_F(1)},
    {REQUEST_QUIT, "F10 q", "Quit", "q", KEY_F(10)},
    {0}};
/* clang-format on */

int keys_request(const struct key_binding *keymap, int key)
{
    for (const struct key_binding *binding = keymap; key && binding && binding->request; binding++)
        if (key < 0x80 ? strchr(binding->characters, key) != NULL
                       : key == SPECIAL(binding->special))
            return binding->request;
    return REQUEST_NONE;
}
