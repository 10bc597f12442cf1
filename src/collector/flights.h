/*
 * The table of flights: open tasks that are on no stack, and that any thread may end.
 * It is split into stripes by key, each with its own lock, so threads seldom meet.
 */
#pragma once

#include "collector/record.h"

struct flight_key {
    const struct name *domain;
    __itt_id id;
    enum kind kind;
};

struct flight {
    struct flight_key key;
    struct flight *chain;              /* the oldest flight of the next key */
    struct flight *younger, *youngest; /* with the same key; `youngest` is kept by the oldest */
    struct instance instance;          /* its node is null if the flight is not counted */
    uint64_t frame_id;                 /* a hash of a frame's id, which is not part of its key */
    struct seg_open *shown;            /* this and `note` stay with the entry when it is reused */
    struct note *note;
};

/* A key's place in the table, locked. */
struct flight_place {
    struct stripe *stripe;
    struct flight **oldest; /* points at null if no flight has the key */
    const struct flight_key *key;
};

/* Fails, and says why, if there is no table or its lock is never released. */
bool flights_lock(struct flight_place *place, const struct flight_key *key, enum warning *cause);
void flights_unlock(const struct flight_place *place);

/* Adds the youngest flight of the key, for the caller to fill in. Fails, and says why, if full. */
struct flight *flights_add(const struct flight_place *place, enum warning *cause);

/* Removes the oldest flight of the key. Its fields stay valid until the place is unlocked. */
struct flight *flights_remove(const struct flight_place *place);
