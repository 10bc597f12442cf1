/* What a new user sees first: the demo's findings, and a process that has no marks. */
#include <signal.h>
#include <unistd.h>

#include "screen/pane.h"

SUITE(first_screen);

/* A loaded machine adds findings of its own, and needs the whole life to have enough requests. */
Test(first_screen, the_demo_names_its_lock_and_its_tenant)
{
    pane_start(LARGE, "itt-top --demo -d 200ms");
    expect("^ ▸ .*(\n.*)+ TASK");
    after("w w F", "▸ query waits .* janitor holds in compact table");
    expect("▸ request with tenant=globex takes");
    expect_no("sleeps");
    after("Space F4 g l o b e x Enter Enter", "request .*by tenant.*(\n.*)+─ globex ");
    pane_quit();
}

Test(first_screen, a_process_is_chosen_from_the_busiest_and_shows_its_functions)
{
    run_ok("echo 'while :; do :; done' > spin.sh");
    struct target *const spinner = target_start("sh spin.sh spinner%d", getpid());
    pane_start(LARGE, "itt-top -d 200ms");
    expect("No instrumented process yet");
    press("F4");
    type(text("spinner%d", getpid()));
    after("Enter", "^> *%d +sh ", spinner->pid);
    after("Enter", "itt-top +sh \\(%d\\)(.*\n)+.*Marks .*\n TOTAL%%.* FUNCTION", spinner->pid);
    after("3", "no ITT marks");
    pane_quit();
    target_finish(spinner, SIGKILL);
}
