// The runtime reads its variables before `main`, so a program that lacks one starts again.
int execv(const char *, char *const *), strcmp(const char *, const char *);
static void require_setting(const char *variable, const char *value, char **argv) {
  if (getenv(variable) && !strcmp(getenv(variable), value)) return;
  setenv(variable, value, 1);
  exit(execv("/proc/self/exe", argv));
}
