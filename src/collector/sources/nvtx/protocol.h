/*
 * The parts of NVTX's binary interface that the collector uses. NVTX is header-only: each library
 * that is marked with it has its own table of function pointers, which it asks the collector to
 * fill in at its first call.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

enum { NVTX_TEXT_NARROW = 1, NVTX_TEXT_WIDE, NVTX_TEXT_REGISTERED };

enum {
    NVTX_NUMBER_U64 = 1,
    NVTX_NUMBER_S64,
    NVTX_NUMBER_DOUBLE,
    NVTX_NUMBER_U32,
    NVTX_NUMBER_S32,
    NVTX_NUMBER_FLOAT,
    NVTX_NUMBER_TYPES
};

/* Describes a range or a mark. Later versions of NVTX may append fields. */
struct nvtx_attributes {
    uint16_t version, size;
    uint32_t category; /* zero for none */
    uint32_t color_type, color;
    uint32_t payload_type, reserved; /* NVTX_NUMBER_*; any other type is no plain number */
    union {
        uint64_t bits;
        uint32_t half_bits;
        double real;
        float half_real;
    } payload;
    uint32_t message_type; /* NVTX_TEXT_* */
    union {
        const char *narrow;
        const wchar_t *wide;
        struct interned_name *registered;
    } message;
};

typedef void nvtx_function(void);

enum { NVTX_EXPORT_CALLBACKS = 1 };
enum { NVTX_MODULE_CORE = 1, NVTX_MODULE_DOMAINS = 5 };

/* The export table NVTX_EXPORT_CALLBACKS. A module's slots are the addresses of its pointers. */
struct nvtx_callbacks {
    size_t size;
    int (*get_slots)(int module, nvtx_function ****slots, unsigned *count);
};

enum { NVTX_EXTENSION_PAYLOADS = 2 };

/* An extension has a handshake of its own, in which it passes its pointers in arrays. */
struct nvtx_extension {
    uint16_t version, size, module, revision;
    size_t array_count;
    const struct nvtx_slot_array {
        size_t number, count;
        nvtx_function **slots;
    } * arrays;
};
