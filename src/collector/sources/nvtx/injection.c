/*
 * The handshake with NVTX, and the place to start reading its source. At its first call, each
 * marked library loads the file that NVTX_INJECTION64_PATH names, and has it fill in its function
 * pointers. NVTX has several forms of each call, which the adapters here reduce to one.
 */
#include "collector/core/api.h"
#include "collector/core/thread_slot.h"
#include "collector/sources/nvtx/ranges.h"

#define NARROW(text)                                                   \
    (&(struct nvtx_attributes){.size = sizeof(struct nvtx_attributes), \
                               .message_type = NVTX_TEXT_NARROW,       \
                               .message.narrow = (text)})
#define WIDE(text)                                                     \
    (&(struct nvtx_attributes){.size = sizeof(struct nvtx_attributes), \
                               .message_type = NVTX_TEXT_WIDE,         \
                               .message.wide = (text)})

static void mark_default(const struct nvtx_attributes *attributes)
{
    nvtx_mark(NULL, attributes);
}

static void mark_narrow(const char *text)
{
    nvtx_mark(NULL, NARROW(text));
}

static void mark_wide(const wchar_t *text)
{
    nvtx_mark(NULL, WIDE(text));
}

static uint64_t start_default(const struct nvtx_attributes *attributes)
{
    return nvtx_start(NULL, attributes);
}

static uint64_t start_narrow(const char *text)
{
    return nvtx_start(NULL, NARROW(text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return nvtx_start(NULL, WIDE(text));
}

static void end_in_domain(const struct nvtx_entry *domain, uint64_t range)
{
    (void)domain;
    nvtx_end(range);
}

static int push_default(const struct nvtx_attributes *attributes)
{
    return nvtx_push(NULL, attributes);
}

static int push_narrow(const char *text)
{
    return nvtx_push(NULL, NARROW(text));
}

static int push_wide(const wchar_t *text)
{
    return nvtx_push(NULL, WIDE(text));
}

static int pop_default(void)
{
    return nvtx_pop(NULL);
}

static void name_category_narrow(uint32_t number, const char *text)
{
    nvtx_name_category(NULL, number, text);
}

static void name_category_wide(uint32_t number, const wchar_t *text)
{
    nvtx_name_category_wide(NULL, number, text);
}

static struct interned_name *register_narrow(const struct nvtx_entry *domain, const char *text)
{
    (void)domain;
    return name_of_text(text);
}

static struct interned_name *register_wide(const struct nvtx_entry *domain, const wchar_t *text)
{
    (void)domain;
    return nvtx_name_of_wide(text);
}

/*
 * The payload extension's calls carry structures that the program describes by schemas, which we do
 * not read. They are taken all the same, since they pair with the other calls: NCCL pushes a range
 * as usual, and pops it with a payload.
 */
static void mark_with_payloads(const struct nvtx_entry *domain, const void *payloads, size_t count)
{
    (void)payloads, (void)count;
    nvtx_mark(domain, NULL);
}

static int push_with_payloads(const struct nvtx_entry *domain, const void *payloads, size_t count)
{
    (void)payloads, (void)count;
    return nvtx_push(domain, NULL);
}

static int pop_with_payloads(const struct nvtx_entry *domain, const void *payloads, size_t count)
{
    (void)payloads, (void)count;
    return nvtx_pop(domain);
}

static uint64_t start_with_payloads(const struct nvtx_entry *domain, const void *payloads,
                                    size_t count)
{
    (void)payloads, (void)count;
    return nvtx_start(domain, NULL);
}

static void end_with_payloads(const struct nvtx_entry *domain, uint64_t range, const void *payloads,
                              size_t count)
{
    (void)domain, (void)payloads, (void)count;
    nvtx_end(range);
}

/* Python's package asks this once for each domain, and makes no call in one that is not enabled. */
static uint8_t is_enabled(const struct nvtx_entry *domain)
{
    return !nvtx_domain(domain)->name->hidden;
}

/* The handlers of each module, by slot. A library turns off the calls that get none. */
enum { SLOTS = 16 };
#define AT(slot, function) [slot] = (nvtx_function *)(function)

/* clang-format off */
static nvtx_function *const core_handlers[SLOTS] = {
    AT(1, mark_default), AT(2, mark_narrow), AT(3, mark_wide),
    AT(4, start_default), AT(5, start_narrow), AT(6, start_wide), AT(7, nvtx_end),
    AT(8, push_default), AT(9, push_narrow), AT(10, push_wide), AT(11, pop_default),
    AT(12, name_category_narrow), AT(13, name_category_wide),
    AT(14, nvtx_name_thread), AT(15, nvtx_name_thread_wide)};

static nvtx_function *const domain_handlers[SLOTS] = {
    AT(1, nvtx_mark), AT(2, nvtx_start), AT(3, end_in_domain), AT(4, nvtx_push), AT(5, nvtx_pop),
    AT(8, nvtx_name_category), AT(9, nvtx_name_category_wide),
    AT(10, register_narrow), AT(11, register_wide),
    AT(12, nvtx_create_domain), AT(13, nvtx_create_domain_wide)};

static nvtx_function *const payload_handlers[SLOTS] = {
    AT(2, mark_with_payloads), AT(3, push_with_payloads), AT(4, pop_with_payloads),
    AT(5, start_with_payloads), AT(6, end_with_payloads), AT(7, is_enabled)};
/* clang-format on */

/* Other threads call a handler as soon as its pointer is set, so this comes first. */
static bool prepare(void)
{
    if (!collector_state)
        return false;
    process_join(false);
    nvtx_names_setup();
    return true;
}

static void fill_module(const struct nvtx_callbacks *callbacks, int module,
                        nvtx_function *const handlers[SLOTS])
{
    nvtx_function ***slots = NULL;
    unsigned count = 0;
    if (!callbacks->get_slots(module, &slots, &count) || !slots)
        return;
    for (unsigned i = 0; i < count && i < SLOTS; i++)
        if (handlers[i] && slots[i])
            __atomic_store_n(slots[i], handlers[i], __ATOMIC_RELEASE);
}

/* Both return zero to refuse, and the library then makes no calls. */
__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t number));
__attribute__((visibility("default"))) int
InitializeInjectionNvtxExtension(const struct nvtx_extension *extension);

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t number))
{
    const struct nvtx_callbacks *const callbacks =
        get_export_table ? get_export_table(NVTX_EXPORT_CALLBACKS) : NULL;
    if (!callbacks || callbacks->size < sizeof *callbacks || !prepare())
        return 0;
    fill_module(callbacks, NVTX_MODULE_CORE, core_handlers);
    fill_module(callbacks, NVTX_MODULE_DOMAINS, domain_handlers);
    return 1;
}

int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension)
{
    if (!extension || extension->size < sizeof *extension ||
        extension->module != NVTX_EXTENSION_PAYLOADS || !extension->array_count || !prepare())
        return 0;
    const struct nvtx_slot_array *const array = extension->arrays;
    for (size_t i = 0; i < array->count && i < SLOTS; i++)
        if (payload_handlers[i])
            __atomic_store_n(&array->slots[i], payload_handlers[i], __ATOMIC_RELEASE);
    return 1;
}
