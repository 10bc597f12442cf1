/* Finds a program's file, and looks for ITT in it and its libraries. Results are allocated. */
#pragma once

#include <stdbool.h>

/* The file that a shell would run for this word, or null. */
char *executable_find(const char *word);

/* What the first line of a script asks to be run by, looking through env; or null. */
char *executable_interpreter(const char *path);

/* The program, or the first library that it links, that holds an ITT static part; or null. */
char *executable_find_itt(const char *program);
bool executable_has_itt(const char *path);
