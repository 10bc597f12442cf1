/*
 * The rules by which the viewer judges a process, in the order in which their warnings are listed.
 * To add one, add an entry here and define `code_rule` in model/rules/code.c.
 */
#pragma once

/* X(NAME, its code in reports, its enum loss_kind, what it means and what to do) */
/* clang-format off */
#define RULE_LIST(X) \
    X(DEADLOCK, deadlock, LOSS_NONE, \
      "Threads wait in a circle, each for a mutex that the next one holds. Take the mutexes in " \
      "one order everywhere.") \
    X(STARVED, starved, LOSS_NONE, \
      "Tasks could have run but had no CPU, so the machine makes them slow, not their code. " \
      "Look for other busy processes, a CPU quota, or more busy threads than cores.") \
    X(STUCK, stuck, LOSS_NONE, \
      "A task has been open far longer than it usually takes, and nothing inside it is ending.") \
    X(TOO_SHORT, too_short, LOSS_NONE, \
      "A task is so short that measuring it is a large part of its time. Instrument the loop " \
      "around it.") \
    X(GROUP_LIMIT, group_limit, LOSS_GROUPS, \
      "The key has more than 256 values on this row, or its values never repeat, or groups have " \
      "used their quarter of ITT_TOP_MEMORY. The rest count under (other).")
/* clang-format on */
