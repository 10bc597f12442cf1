#include "export/jsonin.h"

static void fail(struct jsonin *in, size_t line, const char *cause)
{
    if (!in->error)
        in->error = xprintf("line %zu: %s", line + 1, cause);
}

int jsonin_peek(struct jsonin *in)
{
    int next = EOF;
    while (!in->error && (next = getc_unlocked(in->file)) != EOF && next && strchr(" \t\r\n", next))
        in->line += next == '\n';
    return next == EOF ? EOF : ungetc(next, in->file);
}

/* Consumes one value by matching brackets and quotes. `saves_text` copies it to `in->text`. */
static void scan_value(struct jsonin *in, bool saves_text)
{
    bool in_string = false, is_escaped = false;
    FILE *const file = in->file;
    size_t depth = 0, lines = 0;
    int next;
    in->text.count = 0;
    while ((next = getc_unlocked(file)) != EOF) {
        if (!in_string && !depth && strchr(",:]} \t\r\n", next)) {
            ungetc(next, file);
            break;
        }
        if (saves_text)
            vec_push(&in->text, (char)next);
        lines += next == '\n';
        if (next == '"' && !is_escaped)
            in_string = !in_string;
        else if (!in_string && (next == '{' || next == '['))
            depth++;
        else if (!in_string && (next == '}' || next == ']'))
            depth--;
        is_escaped = in_string && !is_escaped && next == '\\';
    }
    in->line += lines;
    if (depth || in_string)
        fail(in, in->line, "it is cut short");
}

void jsonin_skip(struct jsonin *in)
{
    if (jsonin_peek(in) != EOF)
        scan_value(in, false);
}

json_t *jsonin_value(struct jsonin *in)
{
    if (jsonin_peek(in) == EOF) {
        fail(in, in->line, "it is cut short");
        return NULL;
    }
    const size_t first_line = in->line;
    scan_value(in, true);
    json_error_t json_error;
    json_t *const value = json_loadb(in->text.count ? in->text.items : "", in->text.count,
                                     JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &json_error);
    if (!value)
        fail(in, first_line + (size_t)MAX(json_error.line - 1, 0), json_error.text);
    return value;
}

static bool consume_if(struct jsonin *in, int wanted)
{
    return jsonin_peek(in) == wanted && getc_unlocked(in->file) == wanted;
}

static void expect(struct jsonin *in, bool condition, const char *cause)
{
    if (!condition)
        fail(in, in->line, jsonin_peek(in) == EOF ? "it is cut short" : cause);
}

bool jsonin_next(struct jsonin *in, struct jsonin_cursor *cursor)
{
    const bool is_first = !cursor->end;
    if (is_first) {
        cursor->end = consume_if(in, '{') ? '}' : ']';
        expect(in, cursor->end == '}' || consume_if(in, '['),
               "an object or a list should begin here");
    }
    if (consume_if(in, cursor->end))
        return false;
    expect(in, is_first || consume_if(in, ','), "a comma or a closing bracket should be here");
    if (cursor->end == '}') {
        json_t *const key = jsonin_value(in);
        expect(in, json_is_string(key) && consume_if(in, ':'),
               "a key in double quotes should be here");
        snprintf(cursor->key, sizeof cursor->key, "%s", in->error ? "" : json_string_value(key));
        json_decref(key);
    }
    return !in->error;
}
