/* Hints to the compiler, for the code that runs with every task. */
#pragma once

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

/* On a declaration, this lets code reach a global without the global offset table. */
#define HIDDEN __attribute__((visibility("hidden")))
