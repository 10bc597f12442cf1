/*
 * The numbers of system calls, including those that the headers of Linux 4.18 lack. A program that
 * is built there may watch a newer kernel. From 424 on, all architectures use the same numbers.
 */
#pragma once

#include <sys/syscall.h>

#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
