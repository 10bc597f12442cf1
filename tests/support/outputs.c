#include "support/outputs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "segment/ticks.h"

const char every_kind[] =
    "name main; clock 1 1000000000 0;"
    "begin http request 7; note http url /cart; 3* begin db query, end db; sleep 2; end http;"
    "@1 name helper; @1 begin http child 8 7; @1 end http;"
    "open io upload 1; @1 close io 1; join 1;"
    "begin_fn code own; end code; begin_ex gpu kernel 1 1000; end_ex gpu 1 251000;"
    "frame video; frame_end video; region app phase 2; region_end app 2; marker app mark;"
    "event tick_; event_end tick_; inc app items 42; set app level 2 -7; set app load 8 0.25;"
    "end http; begin app waiting; open io pending 3";

const char *exactly(const char *name, int count, int64_t duration_ns)
{
    return text("clock 1 1000000000 0; %d* begin_ex d %s 1 0, end_ex d 1 %" PRId64 ";", count, name,
                duration_ns);
}

void require_python(const char *module)
{
    require(run("/usr/bin/python3 -c 'import %s'", module).status == 0,
            text("/usr/bin/python3 with %s", module));
}

json_t *consume(const char *consumer, const char *format, ...)
{
    FORMAT_ARGUMENTS(line, format);
    require_program("/usr/bin/python3");
    return parse(run_ok("%s | /usr/bin/python3 \"$SOURCE/tests/consumers/%s.py\"", line, consumer));
}

const char *query(const char *file, const char *sql)
{
    require_program("sqlite3");
    const char *const out =
        run_ok("sqlite3 -init /dev/null -cmd '.timeout 20000' %s \"%s\"", file, sql);
    return text("%.*s", (int)strlen(out) - 1, out);
}

static int64_t newest_moment_ns(const char *file)
{
    const struct result result =
        run("sqlite3 -init /dev/null -readonly %s 'SELECT max(time_ns) FROM moment'", file);
    return result.status == 0 ? strtol(result.out, NULL, 10) : 0;
}

void await_fresh_moment(const char *file)
{
    require_program("sqlite3");
    /*
     * The first wait compares times, because the recorder may be many moments behind. The second
     * wait allows for the recorder's clock being slightly ahead of ours.
     */
    const int64_t now_ns = clock_read_ns(CLOCK_REALTIME);
    int64_t newest_ns;
    WAIT_UNTIL((newest_ns = newest_moment_ns(file)) > now_ns);
    WAIT_UNTIL(newest_moment_ns(file) > newest_ns);
}

static bool has_members(const json_t *object, const char *const *pairs)
{
    for (; pairs[0]; pairs += 2) {
        const char *const value = json_string_value(json_object_get(object, pairs[0]));
        if (!value || strcmp(value, pairs[1]) != 0)
            return false;
    }
    return true;
}

json_t *matching_all(json_t *object, const char *list, const char *const *pairs)
{
    json_t *const found = free_json_at_teardown(json_array());
    for (size_t i = 0; i < length(object, list); i++)
        if (has_members(element(object, list, i), pairs))
            json_array_append(found, element(object, list, i));
    return found;
}

json_t *only_element(json_t *array, const char *what)
{
    cr_assert(json_array_size(array) == 1, "%zu match %s", json_array_size(array), what);
    return json_array_get(array, 0);
}

void assert_fails(struct result result, int status, const char *message)
{
    cr_assert(result.status == status, "status %d, not %d:\n%.3000s", result.status, status,
              result.err);
    assert_has(result.err, message);
}
