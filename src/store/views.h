/* The views of a recording. They are for people's queries: itt-top reads only the tables. */
#pragma once

/* SQL that creates all views, for sqlite3_free. */
char *views_create(void);
