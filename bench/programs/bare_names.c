// bare_names -n 1 PROGRAM [ARGUMENT...]: the least that publish and lookup can cost a PMIx client.
// Each request goes from libpmix's own thread to another process and back, and nothing is stored:
// a name's value is the name itself.
#define _GNU_SOURCE
#include <pmix_server.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int line[2];

static void ask_server(void) {
  char byte = 0;
  if (write(line[0], &byte, 1) != 1 || read(line[0], &byte, 1) != 1) exit(1);
}

static pmix_status_t publish(const pmix_proc_t* client, const pmix_info_t* infos, size_t count,
                             pmix_op_cbfunc_t done, void* data) {
  ask_server();
  done(PMIX_SUCCESS, data);
  return PMIX_SUCCESS;
}

static pmix_status_t lookup(const pmix_proc_t* client, char** keys, const pmix_info_t* infos,
                            size_t count, pmix_lookup_cbfunc_t done, void* data) {
  ask_server();
  pmix_pdata_t found = {.proc = *client, .value = {PMIX_STRING, {.string = found.key}}};
  strncpy(found.key, keys[0], PMIX_MAX_KEYLEN);
  done(PMIX_SUCCESS, &found, 1, data);
  return PMIX_SUCCESS;
}

static pmix_status_t unpublish(const pmix_proc_t* client, char** keys, const pmix_info_t* infos,
                               size_t count, pmix_op_cbfunc_t done, void* data) {
  return publish(client, infos, count, done, data);
}

int main(int argc, char** argv) {
  if (argc < 4 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0) return 2;
  if (fork() == 0) {
    close(line[0]);
    for (char byte; read(line[1], &byte, 1) == 1 && write(line[1], &byte, 1) == 1;) continue;
    return 0;
  }

  pmix_server_module_t upcalls = {.publish = publish, .lookup = lookup, .unpublish = unpublish};
  const pmix_proc_t rank = {"bare", 0};
  pmix_info_t facts[] = {
      {.key = PMIX_JOB_SIZE, .value = {PMIX_UINT32, {.uint32 = 1}}},
      {.key = PMIX_UNIV_SIZE, .value = {PMIX_UINT32, {.uint32 = 1}}},
      {.key = PMIX_NODE_MAP, .value = {PMIX_STRING, {.string = "raw:here"}}},
      {.key = PMIX_PROC_MAP, .value = {PMIX_STRING, {.string = "raw:0"}}},
  };
  pmix_info_t host = {.key = PMIX_HOSTNAME, .value = {PMIX_STRING, {.string = "here"}}};
  setenv("PMIX_MCA_gds", "hash", 1);
  if (PMIx_server_init(&upcalls, &host, 1) != PMIX_SUCCESS) return 1;
  PMIx_server_register_nspace(rank.nspace, 1, facts, sizeof facts / sizeof *facts, NULL, NULL);
  PMIx_server_register_client(&rank, getuid(), getgid(), NULL, NULL, NULL);
  char** variables = NULL;
  PMIx_server_setup_fork(&rank, &variables);
  while (*variables != NULL) putenv(*variables++);
  setenv("OMPI_MCA_ess", "pmi", 1);
  setenv("OMPI_MCA_orte_local_daemon_uri", "0.0;bare", 1);

  const pid_t pid = fork();
  if (pid == 0) _exit(execv(argv[3], argv + 3));
  int status = 1;
  waitpid(pid, &status, 0);
  PMIx_server_finalize();
  return status != 0;
}
