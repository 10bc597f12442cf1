#include <criterion/criterion.h>
#include <fcntl.h>
#include <unistd.h>

#include "reader/decode/segment.h"
#include "reader/decode/segment_state.h"

/* The reader maps the first 64 KiB of a segment by themselves, and the rest in larger views. */
Test(decode, a_name_may_cross_the_end_of_the_first_view)
{
    enum { SIZE = 128 << 10, OFFSET = (64 << 10) - SEG_ALIGN, NAME_BYTES = 1000 };
    static _Alignas(SEG_ALIGN) char content[SIZE];
    struct seg_header *const header = (void *)content;
    memcpy(header->identity.magic, SEG_MAGIC, sizeof SEG_MAGIC);
    header->identity.version = SEG_VERSION;
    header->reserved_bytes = SIZE;
    struct seg_text *const name = (void *)(content + OFFSET);
    name->length = NAME_BYTES;
    memset(name->bytes, 'x', NAME_BYTES);

    char path[] = "/tmp/itt-top-test.XXXXXX", *problem;
    const int fd = mkstemp(path);
    cr_assert_eq(write(fd, content, SIZE), SIZE);
    close(fd);
    struct catalog catalog = {0};
    struct segment *const segment = segment_open(AT_FDCWD, path, &catalog, &problem);
    unlink(path);
    cr_assert_not_null(segment, "%s", problem);

    cr_assert_str_eq(text_at(segment, OFFSET), name->bytes);
    segment_close(segment);
    catalog_free(&catalog);
}
