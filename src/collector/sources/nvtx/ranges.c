#include "collector/sources/nvtx/ranges.h"

#include "collector/core/nested_fast.h"
#include "collector/core/standby_skip.h"

enum { MAX_TAGS = 2 };

/* Keeps ranges apart from ITT's tasks, whose ids often count up from one as well. */
#define ID_SALT UINT64_C(0x5851f42d4c957f2d)

static _Atomic uint64_t range_count;

static ALWAYS_INLINE struct interned_name *domain_name(const struct nvtx_entry *domain)
{
    return seg_load_relaxed(nvtx_domain(domain)->name);
}

/* Attributes that are missing or too short to be read are taken as empty. */
static ALWAYS_INLINE const struct nvtx_attributes *checked(const struct nvtx_attributes *attributes)
{
    static const struct nvtx_attributes empty;
    return likely(attributes && attributes->size >= sizeof empty) ? attributes : &empty;
}

static ALWAYS_INLINE struct interned_name *message_of(const struct nvtx_attributes *attributes)
{
    if (likely(attributes->message_type == NVTX_TEXT_REGISTERED && attributes->message.registered))
        return attributes->message.registered;
    if (attributes->message_type == NVTX_TEXT_WIDE)
        return nvtx_name_of_wide(attributes->message.wide);
    return name_of_text(attributes->message_type == NVTX_TEXT_NARROW ? attributes->message.narrow
                                                                     : NULL);
}

static ALWAYS_INLINE bool may_have_tags(const struct nvtx_attributes *attributes)
{
    return attributes->category | attributes->payload_type;
}

/* Describes the category and the payload as metadata. Returns how many of the two there are. */
static size_t describe_tags(const struct nvtx_entry *domain,
                            const struct nvtx_attributes *attributes, uint64_t id,
                            struct tag_request tags[MAX_TAGS])
{
    static const enum scalar_type types[NVTX_NUMBER_TYPES] = {
        [NVTX_NUMBER_U64] = SCALAR_U64,       [NVTX_NUMBER_S64] = SCALAR_S64,
        [NVTX_NUMBER_DOUBLE] = SCALAR_DOUBLE, [NVTX_NUMBER_U32] = SCALAR_U32,
        [NVTX_NUMBER_S32] = SCALAR_S32,       [NVTX_NUMBER_FLOAT] = SCALAR_FLOAT};
    size_t count = 0;
    if (attributes->category) {
        const struct interned_name *const name = nvtx_find_category(domain, attributes->category);
        tags[count++] = (struct tag_request){domain_name(domain),
                                             id,
                                             name_of_text("category"),
                                             .text = name ? name->text : NULL,
                                             .numbers = name ? NULL : &attributes->category,
                                             .count = name ? name->length : 1,
                                             .type = SCALAR_U32,
                                             .needs_same_domain = true};
    }
    if (attributes->payload_type && attributes->payload_type < NVTX_NUMBER_TYPES)
        tags[count++] = (struct tag_request){domain_name(domain),
                                             id,
                                             name_of_text("payload"),
                                             .numbers = &attributes->payload,
                                             .count = 1,
                                             .type = types[attributes->payload_type],
                                             .needs_same_domain = true};
    return count;
}

/* An `id` of zero is for the range that was just pushed. */
static NEVER_INLINE void tag_range(const struct nvtx_entry *domain,
                                   const struct nvtx_attributes *attributes, uint64_t id)
{
    struct tag_request tags[MAX_TAGS];
    const size_t count = describe_tags(domain, attributes, id, tags);
    for (size_t i = 0; i < count; i++)
        tagging_add(&tags[i]);
}

static ALWAYS_INLINE bool may_skip(void)
{
    return unlikely(seg_load_relaxed(process_has_been_in_standby)) && tls_is_static();
}

int nvtx_push(const struct nvtx_entry *domain, const struct nvtx_attributes *attributes)
{
    struct interned_name *const name = domain_name(domain);
    if (!may_skip() || !standby_skip_begin(name)) {
        attributes = checked(attributes);
        if (likely(tls_is_static()))
            nested_begin_fast(name, message_of(attributes));
        else
            nested_begin(&(struct task_begin){name, .name = message_of(attributes)}, STAMP_NOW);
        if (unlikely(may_have_tags(attributes)))
            tag_range(domain, attributes, 0);
    }
    return nested_locate(name).level;
}

int nvtx_pop(const struct nvtx_entry *domain)
{
    const struct interned_name *const name = domain_name(domain);
    const struct nested_place place = nested_locate(name);
    if (unlikely(!place.is_innermost || !tls_is_static()))
        nested_end_interleaved(name);
    else if (!may_skip() || !standby_skip_end(name))
        nested_end_fast(name);
    return place.level;
}

static uint64_t task_id_of(uint64_t range)
{
    return id_from_hash((range >> NVTX_TABLE_LOG2) * HASH_MULTIPLIER + ID_SALT);
}

uint64_t nvtx_start(const struct nvtx_entry *domain, const struct nvtx_attributes *attributes)
{
    const uint64_t range =
        ++range_count << NVTX_TABLE_LOG2 | (uint64_t)(nvtx_domain(domain) - nvtx_domains);
    if (may_skip() && standby_skip_overlapped_begin())
        return range;
    attributes = checked(attributes);
    overlapped_begin(domain_name(domain), message_of(attributes), task_id_of(range), 0);
    if (may_have_tags(attributes))
        tag_range(domain, attributes, task_id_of(range));
    return range;
}

void nvtx_end(uint64_t range)
{
    /* An id that we never gave out may name no domain. The core then reports it as unmatched. */
    const struct interned_name *name = seg_load(nvtx_domains[range % NVTX_TABLE_SIZE].name);
    name = name ? name : domain_name(NULL);
    if (!may_skip() || !standby_skip_overlapped_end(name, task_id_of(range)))
        overlapped_end(name, task_id_of(range));
}

void nvtx_mark(const struct nvtx_entry *domain, const struct nvtx_attributes *attributes)
{
    struct tag_request tags[MAX_TAGS];
    attributes = checked(attributes);
    marker_record(domain_name(domain), message_of(attributes), STAMP_NOW, tags,
                  describe_tags(domain, attributes, 0, tags));
}
