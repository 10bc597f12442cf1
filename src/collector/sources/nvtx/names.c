#include "collector/sources/nvtx/names.h"

#include <pthread.h>

#include "collector/core/api.h"

#define DEFAULT_DOMAIN "NVTX"

/* Neither table gets much more than half full, so a search soon comes to a free entry. */
enum { MAX_CATEGORIES = NVTX_TABLE_SIZE / 2 };
_Static_assert(LIMIT_DOMAINS <= NVTX_TABLE_SIZE / 2, "every domain finds room");

/* Wide text is converted until it has passed the limit on names, so that the core sees the cut. */
enum { MAX_UTF8_BYTES = 4, CONVERTED_BYTES = LIMIT_NAME_BYTES + MAX_UTF8_BYTES + 1 };

struct nvtx_entry nvtx_domains[NVTX_TABLE_SIZE];
const struct nvtx_entry *_Atomic nvtx_default_domain;

static struct nvtx_entry categories[NVTX_TABLE_SIZE];
static _Atomic unsigned category_count;

/* Finds the key's entry. If there is none, it makes one with `may_add`, or else returns null. */
static struct nvtx_entry *find_entry(struct nvtx_entry *table, uint64_t key, bool may_add)
{
    for (size_t at = hash_index(key, NVTX_TABLE_LOG2);; at = (at + 1) % NVTX_TABLE_SIZE) {
        uint64_t found = seg_load(table[at].key);
        if (!found && !may_add)
            return NULL;
        if ((!found && atomic_compare_exchange_strong(&table[at].key, &found, key)) || found == key)
            return &table[at];
    }
}

/* The program's locale may not be UTF-8, so wcstombs would not do. Null stays null. */
static const char *to_utf8(const wchar_t *text, char converted[CONVERTED_BYTES])
{
    static const unsigned char first_bytes[MAX_UTF8_BYTES] = {0, 0xc0, 0xe0, 0xf0};
    if (!text)
        return NULL;
    size_t length = 0;
    for (; *text && length <= LIMIT_NAME_BYTES; text++) {
        uint32_t code = (uint32_t)*text;
        if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
            code = 0xfffd;
        int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        converted[length++] = (char)(first_bytes[following] | code >> 6 * following);
        while (following-- > 0)
            converted[length++] = (char)(0x80 | (code >> 6 * following & 0x3f));
    }
    converted[length] = '\0';
    return converted;
}

void nvtx_names_setup(void)
{
    seg_store(nvtx_default_domain, nvtx_create_domain(DEFAULT_DOMAIN));
}

const struct nvtx_entry *nvtx_create_domain(const char *text)
{
    struct interned_name *const name = name_of_domain_text(text);
    struct nvtx_entry *const entry = find_entry(nvtx_domains, (uintptr_t)name, true);
    seg_store(entry->name, name);
    return entry;
}

const struct nvtx_entry *nvtx_create_domain_wide(const wchar_t *text)
{
    char converted[CONVERTED_BYTES];
    return nvtx_create_domain(to_utf8(text, converted));
}

struct interned_name *nvtx_name_of_wide(const wchar_t *text)
{
    char converted[CONVERTED_BYTES];
    return name_of_text(to_utf8(text, converted));
}

static uint64_t category_key(const struct nvtx_entry *domain, uint32_t number)
{
    return (uint64_t)(nvtx_domain(domain) - nvtx_domains + 1) << 32 | number;
}

void nvtx_name_category(const struct nvtx_entry *domain, uint32_t number, const char *text)
{
    struct nvtx_entry *const entry =
        text ? find_entry(categories, category_key(domain, number), category_count < MAX_CATEGORIES)
             : NULL;
    if (entry && !atomic_exchange(&entry->name, name_of_text(text)))
        category_count++;
}

void nvtx_name_category_wide(const struct nvtx_entry *domain, uint32_t number, const wchar_t *text)
{
    char converted[CONVERTED_BYTES];
    nvtx_name_category(domain, number, to_utf8(text, converted));
}

const struct interned_name *nvtx_find_category(const struct nvtx_entry *domain, uint32_t number)
{
    const struct nvtx_entry *const entry =
        find_entry(categories, category_key(domain, number), false);
    const struct interned_name *const name = entry ? seg_load(entry->name) : NULL;
    /* Past the limit on names, the numbers still tell categories apart. */
    return name == &overflow_name ? NULL : name;
}

/* NVTX asks for the kernel's id of the thread, but many programs pass their pthread_self. */
void nvtx_name_thread(uint32_t thread, const char *text)
{
    if (text)
        thread_set_name(thread == (uint32_t)pthread_self() ? 0 : (pid_t)thread, text, strlen(text));
}

void nvtx_name_thread_wide(uint32_t thread, const wchar_t *text)
{
    char converted[CONVERTED_BYTES];
    nvtx_name_thread(thread, to_utf8(text, converted));
}
