/* Some instances of a task are slower than the rest, and programs where that is no finding. */
#include "planted.h"

static STEP void usual_work(void)
{
    BURN_US(2000);
}

static STEP void grow_index(void)
{
    BURN_US(90000);
}

static STEP void expand_rules(void)
{
    BURN_US(18000);
}

static STEP void find_matches(void)
{
    BURN_US(18000);
}

static STEP void decoy_warm_up(void)
{
    BURN_US(30000);
}

/* These scenes count instances and not time, so that they hold on a busy machine too. */
static void rare_work(void)
{
    for (int i = 1; i <= 750; i++) {
        ITT_TASK("request");
        usual_work();
        if (i % 150 == 75)
            grow_index();
    }
}

static void one_stall(void)
{
    for (int i = 0; i < 400; i++) {
        ITT_TASK("request");
        usual_work();
        for (int times = 0; i == 300 && times < 4; times++)
            grow_index();
    }
}

static void rare_task(void)
{
    for (int i = 1; i <= 750; i++) {
        ITT_TASK("request");
        usual_work();
        if (i % 150 == 75) {
            ITT_TASK("resize");
            grow_index();
        }
    }
}

static void slow_frames(void)
{
    __itt_domain *const domain = __itt_domain_create("game");
    for (int i = 1; i <= 750; i++) {
        __itt_frame_begin_v3(domain, NULL);
        usual_work();
        if (i % 150 == 75)
            grow_index();
        __itt_frame_end_v3(domain, NULL);
    }
}

static void tag(const char *key, const char *value)
{
    static __itt_domain *domain;
    domain = domain ? domain : __itt_domain_create("tags");
    __itt_metadata_str_add(domain, __itt_null, __itt_string_handle_create(key), value, 0);
}

static void slow_tenant(void)
{
    static const char *const tenants[] = {"decoy-acme", "decoy-acme", "decoy-acme", "decoy-hooli",
                                          "decoy-acme", "decoy-acme", "globex"};
    for (int i = 0; i < 420; i++) {
        ITT_TASK("request");
        tag("tenant", tenants[i % 7]);
        tag("decoy_region", i % 7 > 4 ? "eu" : "us");
        usual_work();
        if (i % 7 == 6)
            expand_rules();
    }
}

static void step(void)
{
    for (int is_after = 0; is_after < 2; is_after++) {
        FOR_WALL_MS(4500)
        {
            ITT_TASK("render");
            usual_work();
            if (is_after)
                find_matches();
        }
    }
}

static void serve_for(long ms, void (*extra)(void), long pause_us)
{
    FOR_WALL_MS(ms)
    {
        usleep((useconds_t)pause_us);
        ITT_TASK("render");
        BURN_US(1000);
        if (extra)
            extra();
    }
}

/* A slow start, a spike, and then four times the load. */
static void no_step(void)
{
    serve_for(400, decoy_warm_up, 20000);
    serve_for(2600, NULL, 20000);
    serve_for(400, decoy_warm_up, 20000);
    serve_for(4500, NULL, 4000);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"rare_work", rare_work},     {"rare_task", rare_task}, {"slow_frames", slow_frames},
        {"slow_tenant", slow_tenant}, {"step", step},           {"no_step", no_step},
        {"one_stall", one_stall},
    };
    return PLAY(scenes);
}
