// A library that is marked with NVTX's C++ header, and makes the same kinds of call as NCCL.
#include <nvtx3/nvToolsExtPayload.h>
#include <nvtx3/nvtx3.hpp>

namespace
{
struct collectives {
    static constexpr const char *name = "collectives";
};

constexpr uint64_t schema_id = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START;

void register_schema()
{
    nvtxPayloadSchemaEntry_t entry{};
    entry.type = NVTX_PAYLOAD_ENTRY_TYPE_SIZE;
    entry.name = "bytes";
    nvtxPayloadSchemaAttr_t schema{};
    schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES |
                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID;
    schema.entries = &entry;
    schema.numEntries = 1;
    schema.schemaId = schema_id;
    nvtxPayloadSchemaRegister(nvtx3::domain::get<collectives>(), &schema);
}

void enqueue()
{
    NVTX3_FUNC_RANGE_IN(collectives);
    const nvtx3::unique_range_in<collectives> transfer{"transfer", nvtx3::payload{7}};
}
} // namespace

// The push has a payload that needs a schema, and the pop goes through the payload extension.
extern "C" void all_reduce(size_t bytes)
{
    register_schema();
    static const nvtx3::registered_string_in<collectives> name{"all_reduce"};
    nvtxEventAttributes_t attributes = *nvtx3::event_attributes{name}.get();
    const nvtxPayloadData_t payloads[] = {{schema_id, sizeof bytes, &bytes}};
    NVTX_PAYLOAD_EVTATTR_SET_MULTIPLE(attributes, payloads)
    nvtxDomainRangePushEx(nvtx3::domain::get<collectives>(), &attributes);
    enqueue();
    nvtxRangePopPayload(nvtx3::domain::get<collectives>(), payloads, 1);
}
