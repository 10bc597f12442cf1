/* Each loaded copy takes a little static TLS. */
char *tls_hog(void);

static _Thread_local char taken[32] __attribute__((tls_model("initial-exec")));

char *tls_hog(void)
{
    return taken;
}
