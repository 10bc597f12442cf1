#include "cli/settings_file.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output_file.h"
#include "util/vec.h"

enum { SETTINGS_VERSION = 1, MAX_FILE_BYTES = 1 << 20 };

#define FILE_IN_CONFIG "itt-top/settings.json"

static const char *const window_names[] = {"1s", "5s", "1m", "life", NULL};
static const char *const pane_names[] = {"normal", "large", "hidden", NULL};

/* Allocated. Null if the user has no home. The XDG specification ignores a relative path. */
static char *config_directory(void)
{
    const char *const chosen = getenv("XDG_CONFIG_HOME"), *const home = getenv("HOME");
    if (chosen && chosen[0] == '/')
        return xstrcopy(chosen);
    return home && home[0] ? xprintf("%s/.config", home) : NULL;
}

struct settings_parser {
    const char *text;
    char *error; /* The first error. */
};

/* A value of the document. jansson keeps no positions, so its key is looked for in the text. */
struct settings_node {
    json_t *value; /* null if it is absent, or of the wrong type */
    const char *key, *position;
};

static void reject(struct settings_parser *parser, struct settings_node node, const char *problem)
{
    int line = 1;
    for (const char *at = parser->text; at < node.position; at++)
        line += *at == '\n';
    if (!parser->error)
        parser->error = xprintf("line %d: \"%s\" %s", line, node.key, problem);
}

/* JSON_TRUE stands for either truth value. */
static struct settings_node member_of(struct settings_parser *parser, struct settings_node object,
                                      const char *key, json_type type)
{
    static const char *const problems[] = {[JSON_OBJECT] = "must be an object",
                                           [JSON_STRING] = "must be a string",
                                           [JSON_INTEGER] = "must be a whole number",
                                           [JSON_TRUE] = "must be true or false"};
    char *const quoted = xprintf("\"%s\"", key);
    const char *const found = strstr(object.position, quoted);
    struct settings_node node = {json_object_get(object.value, key), key,
                                 found ? found : object.position};
    free(quoted);
    if (node.value && (json_is_false(node.value) ? JSON_TRUE : json_typeof(node.value)) != type) {
        reject(parser, node, problems[type]);
        node.value = NULL;
    }
    return node;
}

/* Returns the index of the member's value among `names`, or `usual` if there is no such member. */
static unsigned parse_name(struct settings_parser *parser, struct settings_node object,
                           const char *key, const char *const *names, unsigned usual)
{
    const struct settings_node node = member_of(parser, object, key, JSON_STRING);
    if (!node.value)
        return usual;
    for (unsigned i = 0; names[i]; i++)
        if (strcmp(names[i], json_string_value(node.value)) == 0)
            return i;

    char *problem = xstrcopy("must be one of");
    for (unsigned i = 0; names[i]; i++)
        xappendf(&problem, "%s \"%s\"", i ? "," : "", names[i]);
    reject(parser, node, problem);
    free(problem);
    return usual;
}

/* Fills a map of bool from an object of truth values. */
static void parse_flags(struct settings_parser *parser, struct settings_node object,
                        struct map *flags)
{
    const char *key;
    json_t *value;
    json_object_foreach (object.value, key, value) {
        if (!json_is_boolean(value) && !parser->error)
            member_of(parser, object, key, JSON_TRUE);
        *(bool *)map_get(flags, key, strlen(key), sizeof(bool)) = json_is_true(value);
    }
}

static void parse_settings(struct settings_parser *parser, json_t *document,
                           struct settings *settings)
{
    const struct settings_node root = {document, .position = parser->text};
    const struct settings_node version = member_of(parser, root, "version", JSON_INTEGER);
    if (json_integer_value(version.value) > SETTINGS_VERSION)
        reject(parser, version, "is that of a later release of itt-top");
    settings->window = parse_name(parser, root, "window", window_names, settings->window);
    settings->pane = parse_name(parser, root, "pane", pane_names, settings->pane);

    const char *name;
    json_t *value;
    const struct settings_node screens = member_of(parser, root, "screens", JSON_OBJECT);
    json_object_foreach (screens.value, name, value) {
        const struct settings_node node = member_of(parser, screens, name, JSON_OBJECT);
        struct screen_settings *const screen = settings_of_screen(settings, name);
        screen->sort =
            xstrcopy(json_string_value(member_of(parser, node, "sort", JSON_STRING).value));
        screen->inverted = json_is_true(member_of(parser, node, "inverted", JSON_TRUE).value);
        parse_flags(parser, member_of(parser, node, "columns", JSON_OBJECT), &screen->columns);
    }
    const struct settings_node programs = member_of(parser, root, "programs", JSON_OBJECT);
    json_object_foreach (programs.value, name, value) {
        const struct settings_node node = member_of(parser, programs, name, JSON_OBJECT);
        parse_flags(parser, member_of(parser, node, "idle", JSON_OBJECT),
                    &settings_of_program(settings, name)->idle);
    }
}

/* Returns the document, or null with the parser's error set. A blank file has no settings. */
static json_t *parse_document(struct settings_parser *parser, size_t length)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t skipped = strncmp(parser->text, byte_order_mark, strlen(byte_order_mark))
                               ? 0
                               : strlen(byte_order_mark);
    if (skipped + strspn(parser->text + skipped, " \t\r\n") == length)
        return json_object();

    json_error_t error;
    json_t *const document =
        json_loadb(parser->text + skipped, length - skipped, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(document))
        return document;
    parser->error = xprintf("line %d: %s; it must be a JSON object, in UTF-8",
                            document ? 1 : error.line, document ? "this is a list" : error.text);
    json_decref(document);
    return NULL;
}

/* Sets `document`, which the caller releases, and fills `settings`. Returns null or a message. */
static char *read_settings(int fd, const char *path, json_t **document, struct settings *settings)
{
    char *const text = xzalloc(MAX_FILE_BYTES + 2, 1);
    struct settings_parser parser = {.text = text};
    const ssize_t length = fd < 0 ? -1 : read(fd, text, MAX_FILE_BYTES + 1);
    *document = NULL;
    if (length < 0)
        parser.error = xstrcopy(strerror(errno));
    else if (length > MAX_FILE_BYTES)
        parser.error = xstrcopy("it is larger than 1 MiB");
    else if ((*document = parse_document(&parser, (size_t)length)))
        parse_settings(&parser, *document, settings);

    char *const message =
        parser.error ? xprintf("%s: %s. Settings are neither used nor saved until that is fixed.",
                               path, parser.error)
                     : NULL;
    free(parser.error);
    free(text);
    return message;
}

char *settings_load(struct settings *settings)
{
    char *const directory = config_directory();
    char *const path = directory ? xprintf("%s/" FILE_IN_CONFIG, directory) : NULL;
    char *error = NULL;
    *settings = SETTINGS_DEFAULTS;
    if (path && access(path, F_OK) == 0) {
        json_t *document;
        const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        error = read_settings(fd, path, &document, settings);
        json_decref(document);
        if (fd >= 0)
            close(fd);
    }
    if (error) {
        settings_free(settings);
        *settings = SETTINGS_DEFAULTS;
    }
    free(path);
    free(directory);
    return error;
}

/* Finds a member that is an object, or adds it. */
static json_t *object_in(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static void set_flags(json_t *object, const struct map *flags)
{
    MAP_EACH (const bool, flag, flags)
        json_object_set_new(object, map_key(flag), json_boolean(*flag));
}

static void apply_idle_marks(json_t *document, const struct program_settings *program)
{
    MAP_EACH (const char, changed, &program->changed) {
        const char *const name = map_key(changed);
        const bool *const is_idle = map_find(&program->idle, name, strlen(name));
        json_t *const marks =
            object_in(object_in(object_in(document, "programs"), map_key(program)), "idle");
        if (is_idle)
            json_object_set_new(marks, name, json_boolean(*is_idle));
        else
            json_object_del(marks, name);
    }
}

static void apply_changes(json_t *document, const struct settings *settings)
{
    if (settings->window_changed)
        json_object_set_new(document, "window", json_string(window_names[settings->window]));
    if (settings->pane_changed)
        json_object_set_new(document, "pane", json_string(pane_names[settings->pane]));
    MAP_EACH (const struct program_settings, program, &settings->programs)
        apply_idle_marks(document, program);
    MAP_EACH (const struct screen_settings, screen, &settings->screens) {
        if (!screen->sort_changed && !screen->columns_changed)
            continue;
        json_t *const object = object_in(object_in(document, "screens"), map_key(screen));
        if (screen->sort_changed) {
            json_object_set_new(object, "sort", json_string(screen->sort));
            json_object_set_new(object, "inverted", json_boolean(screen->inverted));
        }
        if (screen->columns_changed) {
            json_object_clear(object_in(object, "columns"));
            set_flags(object_in(object, "columns"), &screen->columns);
        }
    }
}

static bool has_changes(const struct settings *settings)
{
    json_t *const changes = json_object();
    apply_changes(changes, settings);
    const bool any = json_object_size(changes) > 0;
    json_decref(changes);
    return any;
}

static char *write_document(const json_t *document, const char *path)
{
    struct output_file output;
    char *const error = output_open(&output, path, false);
    if (error)
        return error;
    json_dumpf(document, output.file, JSON_INDENT(2));
    fputc('\n', output.file);
    return output_close(&output, true);
}

static char *update_file(const char *path, const struct settings *settings)
{
    /* This refuses a read-only file, and makes the target of a dangling symbolic link. */
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return errno == ENOSPC || errno == EDQUOT
                   ? xprintf("cannot write %s: %s", path, strerror(errno))
                   : NULL;

    json_t *document;
    struct settings present = SETTINGS_DEFAULTS;
    char *error = read_settings(fd, path, &document, &present);
    if (!error) {
        json_object_set_new(document, "version", json_integer(SETTINGS_VERSION));
        apply_changes(document, settings);
        error = write_document(document, path);
    }
    json_decref(document);
    settings_free(&present);
    close(fd);
    return error;
}

char *settings_save(const struct settings *settings)
{
    char *const config = has_changes(settings) ? config_directory() : NULL;
    if (!config)
        return NULL;
    char *const directory = xprintf("%s/itt-top", config);
    char *const path = xprintf("%s/" FILE_IN_CONFIG, config);
    mkdir(config, 0700);
    mkdir(directory, 0700);

    /* Each save replaces the file, so the lock between viewers is on its directory. */
    const int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char *error = NULL;
    if (lock >= 0) {
        flock(lock, LOCK_EX);
        error = access(directory, W_OK) == 0 ? update_file(path, settings) : NULL;
        close(lock);
    }
    free(path);
    free(directory);
    free(config);
    return error;
}
