// Attaches to the launcher with the given pid, and lists its jobs' ranks. Given a number as well,
// it then copies that many bytes of the first job's stdout, or with a third argument takes them.
#include <pmix_tool.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long wanted;
static sem_t enough;

static void check(pmix_status_t status) {
  if (status >= 0 || status == PMIX_OPERATION_SUCCEEDED) return;
  fprintf(stderr, "%s\n", PMIx_Error_string(status));
  exit(1);
}

static pmix_value_t* ask(char* key, const char* job) {
  pmix_info_t about = {0};
  if (job) PMIx_Info_load(&about, PMIX_NSPACE, job, PMIX_STRING);
  char* keys[] = {key, NULL};
  pmix_query_t query = {keys, job ? &about : NULL, job ? 1 : 0};
  pmix_info_t* answers = NULL;
  size_t count = 0;
  check(PMIx_Query_info(&query, 1, &answers, &count));
  return &answers[0].value;
}

static void on_output(size_t id, pmix_iof_channel_t channel, pmix_proc_t* source,
                      pmix_byte_object_t* bytes, pmix_info_t* infos, size_t count) {
  printf("%u said %.*s", source->rank, (int)bytes->size, bytes->bytes);
  wanted -= (long)bytes->size;
  if (wanted <= 0) sem_post(&enough);
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  const pid_t launcher = atoi(argv[1]);
  pmix_info_t settings[2] = {0};
  PMIx_Info_load(&settings[0], PMIX_SERVER_PIDINFO, &launcher, PMIX_PID);
  PMIx_Info_load(&settings[1], PMIX_IOF_LOCAL_OUTPUT, &(bool){false}, PMIX_BOOL);
  pmix_proc_t me;
  check(PMIx_tool_init(&me, settings, 2));

  pmix_proc_t job = {.rank = PMIX_RANK_WILDCARD};
  sscanf(ask(PMIX_QUERY_NAMESPACES, NULL)->data.string, "%255[^,]", job.nspace);
  const pmix_data_array_t* table = ask(PMIX_QUERY_PROC_TABLE, job.nspace)->data.darray;
  for (size_t at = 0; at < table->size; ++at) {
    const pmix_proc_info_t* rank = (pmix_proc_info_t*)table->array + at;
    printf("rank %u on %s pid %d\n", rank->proc.rank, rank->hostname, rank->pid);
  }
  if (argc > 2) {
    wanted = atol(argv[2]);
    sem_init(&enough, 0, 0);
    PMIx_Info_load(&settings[0], PMIX_IOF_REDIRECT, &(bool){argc > 3}, PMIX_BOOL);
    check(PMIx_IOF_pull(&job, 1, settings, 1, PMIX_FWD_STDOUT_CHANNEL, on_output, NULL, NULL));
    puts("pulling");
    sem_wait(&enough);
  }
  return PMIx_tool_finalize() != PMIX_SUCCESS;
}
