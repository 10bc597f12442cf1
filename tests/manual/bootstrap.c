/* The bootstrap script, in a mock project, with mock tools that only log their arguments. */
#include <stdlib.h>

#include "manual/manual.h"

static void mock(const char *path, const char *body)
{
    write_file(path, text("#!/bin/sh\necho \"${0##*/} $*\" >>\"$TMPDIR/log\"\n%s\n", body));
    run_ok("chmod +x %s", path);
}

static void setup(void)
{
    harness_setup();
    unsetenv("BUILD_DIR");
    unsetenv("TOOLCHAIN_DIR");
    run_ok("mkdir bin build && cp \"$SOURCE/bootstrap\" . && "
           "touch -d 2001-01-01 configure.ac Makefile.am && touch Makefile.in log && "
           "for tool in dirname env find grep mkdir cat rm uname; do ln -s $(type -P $tool) bin; "
           "done");
    mock("configure", "");
    mock("build/itt-top", "");
    mock("bin/autoreconf", "");
    mock("bin/make", "");
    mock("bin/apt-get", "");
    mock("bin/sudo", "exec \"$@\"");
    mock("bin/id", "echo 1000");
    mock("bin/dpkg-query", "case $4 in liblzma-dev | zsh) ;; *) echo installed ;; esac");
}

TestSuite(bootstrap, .init = setup, .fini = harness_teardown, .timeout = 240);

static struct result bootstrap(const char *arguments)
{
    return run("PATH=$PWD/bin ./bootstrap %s", arguments);
}

static const char *calls(void)
{
    return run_ok("grep -v '^dpkg-query' log");
}

Test(bootstrap, demo_installs_only_what_is_missing_then_builds_and_runs)
{
    const struct result result = bootstrap("demo --prefix=/opt");
    assert_is(result.status, 0);
    assert_has(result.err, "missing packages: liblzma-dev\n");
    assert_has(calls(), "sudo apt-get update");
    assert_has(calls(),
               "--no-install-recommends liblzma-dev\nconfigure --quiet --prefix=/opt\nmake");
    assert_has(calls(), "\nitt-top --demo\n");
}

Test(bootstrap, root_needs_no_sudo)
{
    mock("bin/id", "echo 0");
    assert_is(bootstrap("packages").status, 0);
    assert_has(calls(), "liblzma-dev zsh\n");
    assert_lacks(calls(), "sudo");
    assert_lacks(calls(), "configure");
}

Test(bootstrap, a_stale_configure_is_made_again)
{
    run_ok("touch -d 2000-01-01 configure");
    assert_is(bootstrap("demo").status, 0);
    assert_has(calls(), "autoreconf");
}

Test(bootstrap, a_failed_check_shows_its_log)
{
    mock("bin/make", "case $* in *check) echo the cause >test-suite.log; exit 2 ;; esac");
    const struct result result = bootstrap("check");
    assert_is(result.status, 1);
    assert_has(result.out, "the cause");
    assert_has(calls(), "configure --quiet --enable-tests");
}

Test(bootstrap, elsewhere_it_names_the_packages_and_goes_on)
{
    run_ok("rm bin/apt-get");
    const struct result result = bootstrap("demo");
    assert_is(result.status, 0);
    assert_has(result.err, "libjansson-dev");
    assert_lacks(calls(), "sudo");
}

/* The system has the tools, and configure fails with this status unless it gets another compiler.
 */
static void add_conda(int status)
{
    mock("bin/conda", "mkdir -p \"$5\"");
    mock("bin/cc", "");
    mock("bin/pkg-config", "");
    mock("configure",
         text("case $* in *CC=*) echo \"$*\" >Makefile ;; *) exit %d ;; esac", status));
}

Test(bootstrap, without_root_conda_brings_what_is_missing_once)
{
    add_conda(77);
    assert_is(bootstrap("demo").status, 0);
    assert_has(calls(), "/build/conda/env --override-channels --channel conda-forge gcc");
    assert_has(calls(), "/build/conda/env/bin/gcc");
    assert_has(calls(), "\nitt-top --demo\n");
    assert_lacks(calls(), "sudo");

    run_ok("rm log");
    assert_is(bootstrap("demo").status, 0);
    assert_lacks(calls(), "conda create");
    assert_lacks(calls(), "configure --quiet\n");
}

Test(bootstrap, conda_brings_a_missing_compiler)
{
    add_conda(1);
    run_ok("rm bin/cc");
    assert_is(bootstrap("demo").status, 0);
    assert_has(calls(), "conda create");
}

Test(bootstrap, nothing_is_fetched_for_a_system_that_lacks_nothing_or_for_a_wrong_argument)
{
    add_conda(0);
    assert_is(bootstrap("demo").status, 0);
    add_conda(1);
    assert_is(bootstrap("demo --wrong").status, 1);
    assert_lacks(calls(), "conda create");
}

Test(bootstrap, an_administrator_gets_the_systems_packages_even_with_conda)
{
    add_conda(0);
    mock("bin/id", "case $1 in -u) echo 1000 ;; *) echo users sudo ;; esac");
    assert_is(bootstrap("demo").status, 0);
    assert_has(calls(), "sudo apt-get update");
}

Test(bootstrap, portable_says_that_it_needs_conda)
{
    const struct result result = bootstrap("portable");
    assert_is(result.status, 1);
    assert_has(result.err, "needs micromamba, mamba or conda");
}
