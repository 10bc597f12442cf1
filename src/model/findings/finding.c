#include "model/findings/finding.h"

#define FINDING_TRAITS(name, code, stake) {#code, stake},

static const struct {
    const char *name;
    enum finding_stake stake;
} codes[FINDING_CODES] = {FINDING_LIST(FINDING_TRAITS)};

const char *finding_code_name(enum finding_code code)
{
    return codes[code].name;
}

enum finding_stake finding_stake(enum finding_code code)
{
    return codes[code].stake;
}

void findings_free(finding_list *findings)
{
    VEC_EACH (finding, findings)
        free(finding->message);
    vec_free(findings);
}
