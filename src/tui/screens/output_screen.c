/* The Output screen shows the end of the log of the command that itt-top launched. */
#include <fcntl.h>
#include <unistd.h>

#include "tui/screens/screens.h"

enum { TAIL_BYTES = 256 << 10 };

FIELD_GETTER(get_line, char, line, value_text(line, 0))

static void draw_line(const void *context, const void *data, struct pen *pen)
{
    (void)context;
    pen_put(pen, 0, data);
}

/* Leaves what a terminal would show: no colour sequences, and only the last of a progress line. */
static void strip_escapes(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        if (in[0] == '\033' && in[1] == '[' && in[2 + strspn(in + 2, "0123456789;?")])
            in += 2 + strspn(in + 2, "0123456789;?");
        else if (*in == '\r')
            out = in[1] ? line : out;
        else
            *out++ = (char)(*in == '\t' ? ' ' : *in);
    }
    *out = '\0';
}

static void build(struct page *page)
{
    const int fd = open(page->view->feed->log_path, O_RDONLY | O_CLOEXEC);
    const off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    const off_t start = MAX(size - TAIL_BYTES, 0);
    char *const text = page->list.storage = xzalloc(TAIL_BYTES + 1, 1);
    const ssize_t length = fd < 0 ? 0 : pread(fd, text, TAIL_BYTES, start);
    if (fd >= 0)
        close(fd);

    vec_push(&page->list.fields, (struct field){"OUTPUT", "The command's standard output and error",
                                                10, 0, true, true, get_line, .draw = draw_line});
    for (char *line = text, *end; line < text + length; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + length - line));
        end = end ? end : text + length;
        *end = '\0';
        strip_escapes(line);
        if (line > text || start == 0)
            list_add(&page->list, line, (uint64_t)(start + (line - text)), 0);
    }
    list_filter_and_sort(&page->list, NULL);
    if (!page->list.cursor.has_key)
        page->list.cursor.index = SIZE_MAX;
}

/* While the last line is selected, the selection follows the output as it comes. */
static bool handle(struct page *page, int request)
{
    if (request == REQUEST_INVERT_SORT || !list_handle(&page->list, request))
        return request == REQUEST_INVERT_SORT;
    page->list.cursor.has_key = page->list.selected + 1 < page->list.items.count;
    return true;
}

const struct screen_type output_screen = {
    .name = "Output",
    .hotkey = '9',
    .empty_text = "The command has written nothing.",
    .filters_lines = true,
    .build = build,
    .handle = handle,
};
