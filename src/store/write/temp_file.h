/*
 * A recording starts as a temporary file, ".NAME.new", and is published by renaming it to NAME. A
 * file that it is to replace stays intact until then. A lock on the temporary file keeps other
 * recorders from using the same name.
 *
 * Each function that can fail returns null, or an allocated error.
 */
#pragma once

#include <stdbool.h>

struct temp_file {
    char *path, *temp_path;
    int fd; /* closing it drops SQLite's locks, so it is closed after the database */
    bool may_replace, is_temporary;
};

/* Creates an empty file. Fails if another recorder has the name. Release it even on failure. */
char *temp_file_create(struct temp_file *file, const char *path, bool replace);
/* Renames the file to `path`. The database must be closed. */
char *temp_file_publish(struct temp_file *file);

/* Creates an empty file that is to replace `original`, whether that is published or not. */
char *temp_file_create_copy(struct temp_file *copy, const struct temp_file *original);
/* Renames the copy over the original. Both databases must be closed. */
char *temp_file_replace(struct temp_file *original, struct temp_file *copy);

/* Closes the descriptor and frees the names. Removes the file too, unless it was published. */
void temp_file_release(struct temp_file *file);
