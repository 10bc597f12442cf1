/*
 * A recorder's hold on the name of its file. A recording starts as a hidden draft beside that name,
 * so a file that it is to replace stays untouched until the draft is published.
 *
 * Each function that can fail returns null, or an allocated reason.
 */
#pragma once

#include <stdbool.h>

struct draft {
    char *path, *hidden; /* the name that it is to have, and the one that it starts with */
    int fd; /* of the recording. Closing it drops SQLite's locks, so it is closed last. */
    bool replaces, is_hidden;
};

/* Makes an empty draft. Fails if another recorder has the name. Release it either way. */
char *draft_start(struct draft *draft, const char *path, bool replace);

/* Gives the draft the name. The database must be closed. */
char *draft_publish(struct draft *draft);

/* Claims an empty draft that is to take the place of our own file, published or not. */
char *draft_start_successor(struct draft *successor, const struct draft *original);
/* Puts it in that place. Both databases must be closed, and the original is then only released. */
char *draft_replace(struct draft *original, struct draft *successor);

/* Removes a draft that was not published. */
void draft_release(struct draft *draft);
