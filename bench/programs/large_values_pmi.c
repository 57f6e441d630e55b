// large_values_pmi KEYS: over PMI-1, each rank puts that many values of 900 bytes, and reads back
// everyone's.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE* server;

// Sends a line, and returns the reply from where `wanted` stands in it.
static const char* ask(const char* wanted, const char* format, ...) {
  static char reply[2048];
  va_list arguments;
  va_start(arguments, format);
  vdprintf(fileno(server), format, arguments);
  va_end(arguments);
  const char* const found = fgets(reply, sizeof reply, server) ? strstr(reply, wanted) : NULL;
  if (found) return found;
  fprintf(stderr, "wanted %.40s, got %.80s\n", wanted, reply);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2 || !getenv("PMI_FD")) return 2;
  const int keys = atoi(argv[1]);
  const int rank = atoi(getenv("PMI_RANK"));
  const int size = atoi(getenv("PMI_SIZE"));
  server = fdopen(atoi(getenv("PMI_FD")), "r");

  char space[257];
  char value[901];
  ask("rc=0", "cmd=init pmi_version=1 pmi_subversion=1\n");
  sscanf(ask("kvsname=", "cmd=get_my_kvsname\n"), "kvsname=%256s", space);
  for (int key = 0; key < keys; ++key) {
    snprintf(value, sizeof value, "%0900d", rank * keys + key);
    ask("rc=0", "cmd=put kvsname=%s key=k%d value=%s\n", space, rank * keys + key, value);
  }
  ask("barrier_out", "cmd=barrier_in\n");
  for (int key = 0; key < size * keys; ++key) {
    snprintf(value, sizeof value, "%0900d", key);
    ask(value, "cmd=get kvsname=%s key=k%d\n", space, key);
  }
  if (rank == 0) printf("%d\n", size);
  ask("finalize_ack", "cmd=finalize\n");
  return 0;
}
