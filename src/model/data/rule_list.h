/*
 * The rules by which the viewer judges a process, in the order in which their warnings are listed.
 * To add one, add an entry here and define `code_rule` in model/rules/code.c.
 */
#pragma once

/* X(NAME, its code in reports, its enum loss_kind, what it means and what to do) */
/* clang-format off */
#define RULE_LIST(X) \
    X(DEADLOCK, deadlock, LOSS_NONE, "Take the locks in one order everywhere.") \
    X(STARVED, starved, LOSS_NONE, \
      "Give it more CPUs or a higher priority, or run fewer busy threads beside it.") \
    X(STUCK, stuck, LOSS_NONE, "Look at its stack. Give a wait a timeout, or a loop a limit.") \
    X(TOO_SHORT, too_short, LOSS_NONE, \
      "A task is so short that measuring it is a large part of its time. Instrument the loop " \
      "around it.") \
    X(GROUP_LIMIT, group_limit, LOSS_GROUPS, \
      "The key has more than 256 values on this row, or its values never repeat, or groups have " \
      "used their quarter of ITT_TOP_MEMORY. The rest count under (other).")
/* clang-format on */
