/* The rule `network`: a subject waits for a peer's reply, or for a peer to take its output. */
#include "model/findings/wait_groups.h"

#define ADVICE "Look at that peer, or make fewer round trips: batch, cache or overlap the requests."

static bool is_on_network(const struct task_time *time, const struct observed_wait *seen)
{
    (void)time;
    return seen->wait.type >= WAIT_ON_PEER && seen->wait.type <= WAIT_ON_SOCKET;
}

static void claim_peer(const struct profile *profile, const struct rule_subject *subject,
                       const struct wait_group *group)
{
    char *const peer = group->cause ? wait_describe(&group->main->wait) : xstrcopy("the network");
    struct claim *const claim =
        claim_wait_on(profile, subject, group,
                      (struct finding){FINDING_NETWORK, .advice = ADVICE, .cause = group->cause},
                      peer, "name the peer");
    claim->only_explains = group->time->owner->may_be_driver;
    free(peer);
}

void find_network(const struct profile *profile)
{
    static const struct wait_rule rule = {is_on_network, wait_object_as_cause, claim_peer};
    wait_rule_apply(&rule, profile);
}
