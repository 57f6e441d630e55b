// Stands in for ssh: `stand_in_shell [-OPTION...] [USER@]HOST COMMAND...` runs the command on this
// machine, under that host name and, like a login, in $HOME with few variables. A host whose name
// starts with "down" can't be reached.
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int write_file(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  return file != NULL && fputs(text, file) >= 0 && fclose(file) == 0;
}

// Anyone but root needs a user namespace for that.
static int take_name(const char* host) {
  char users[64];
  char groups[64];
  snprintf(users, sizeof users, "%u %u 1", getuid(), getuid());
  snprintf(groups, sizeof groups, "%u %u 1", getgid(), getgid());
  return (unshare(CLONE_NEWUTS) == 0 ||
          (unshare(CLONE_NEWUSER | CLONE_NEWUTS) == 0 && write_file("/proc/self/uid_map", users) &&
           write_file("/proc/self/setgroups", "deny") &&
           write_file("/proc/self/gid_map", groups))) &&
         sethostname(host, strlen(host)) == 0;
}

static int survives_login(const char* entry) {
  static const char* const kept[] = {
      "PATH=", "HOME=", "TMPDIR=", "USER=", "SANDBOX_", "ASAN_", "UBSAN_", "TSAN_"};
  for (size_t index = 0; index < sizeof kept / sizeof *kept; ++index) {
    if (strncmp(entry, kept[index], strlen(kept[index])) == 0) return 1;
  }
  return 0;
}

int main(int argc, char** argv) {
  int next = 1;
  while (next < argc && argv[next][0] == '-') next += strcmp(argv[next], "-o") == 0 ? 2 : 1;
  if (next + 1 >= argc) return 255;
  const char* host = argv[next++];
  if (strchr(host, '@') != NULL) host = strchr(host, '@') + 1;
  if (strncmp(host, "down", 4) == 0) {
    fprintf(stderr, "ssh: connect to host %s port 22: No route to host\n", host);
    return 255;
  }
  if (!take_name(host) || chdir(getenv("HOME") != NULL ? getenv("HOME") : "/") != 0) {
    perror("stand_in_shell");
    return 255;
  }

  char* command = NULL;
  size_t size = 0;
  FILE* words = open_memstream(&command, &size);
  for (; next < argc; ++next) fprintf(words, "%s ", argv[next]);
  fclose(words);
  char** end = environ;
  for (char** entry = environ; *entry != NULL; ++entry) {
    if (survives_login(*entry)) *end++ = *entry;
  }
  *end = NULL;
  execl("/bin/sh", "sh", "-c", command, (char*)NULL);
  return 255;
}
