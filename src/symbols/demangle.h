/* Turns the symbols of C++ and Rust into names. Other symbols stay as they are. */
#pragma once

enum name_form {
    NAME_SHORT, /* geometry::Mesh<float>::refine */
    NAME_FULL,  /* also its parameters, or in Rust its hash */
};

/* Allocated, and at most LIMIT_NAME_BYTES long. A symbol's version, after an @, is left out. */
char *demangle(const char *symbol, enum name_form form);
