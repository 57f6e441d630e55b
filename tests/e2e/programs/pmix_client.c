// A plain PMIx client. Its first argument picks what it does; a failed check exits with 1.
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == PMIX_SUCCESS)

static pmix_proc_t me;
static unsigned size;

static pmix_info_t* info(const char* key, const void* value, pmix_data_type_t type) {
  pmix_info_t* made = calloc(1, sizeof *made);
  PMIx_Info_load(made, key, value, type);
  return made;
}

static pmix_proc_t peer(pmix_rank_t rank) {
  pmix_proc_t proc = me;
  proc.rank = rank;
  return proc;
}

static pmix_value_t* get(pmix_rank_t rank, const char* key) {
  const pmix_proc_t proc = peer(rank);
  pmix_value_t* value = NULL;
  return PMIx_Get(&proc, key, NULL, 0, &value) == PMIX_SUCCESS ? value : NULL;
}

static void fence(bool collect) {
  OK(PMIx_Fence(NULL, 0, info(PMIX_COLLECT_DATA, &collect, PMIX_BOOL), 1));
}

// Everyone reads `length` bytes from everyone, after a fence that collects them or not, or none.
static void exchange(const char* how, size_t length) {
  pmix_value_t mine = {.type = PMIX_BYTE_OBJECT, .data.bo = {malloc(length), length}};
  for (size_t at = 0; at < length; ++at) mine.data.bo.bytes[at] = (char)(at * at + me.rank);
  OK(PMIx_Put(PMIX_GLOBAL, "mine", &mine));
  OK(PMIx_Commit());
  if (strcmp(how, "unfenced") != 0) fence(strcmp(how, "collected") == 0);
  unsigned sum = 0;
  for (unsigned rank = 0; rank < size; ++rank) {
    const pmix_value_t* theirs = get(rank, "mine");
    CHECK(theirs && theirs->data.bo.size == length);
    for (size_t at = 0; at < length; ++at)
      CHECK(theirs->data.bo.bytes[at] == (char)(at * at + rank));
    sum += (unsigned char)theirs->data.bo.bytes[0];
  }
  fence(false);
  printf("rank %u of %u sum %u\n", me.rank, size, sum);
}

static void facts(void) {
  const pmix_rank_t all = PMIX_RANK_WILDCARD;
  const pmix_value_t* cpus = get(me.rank, PMIX_CPUSET);
  printf("{\"rank\": %u, \"size\": %u, \"app\": %u, \"app_size\": %u, \"local_rank\": %u, ",
         me.rank, size, get(me.rank, PMIX_APPNUM)->data.uint32,
         get(all, PMIX_APP_SIZE)->data.uint32, get(me.rank, PMIX_LOCAL_RANK)->data.uint16);
  printf("\"peers\": \"%s\", \"host\": \"%s\", \"last_host\": \"%s\", \"last_app\": %u, ",
         get(all, PMIX_LOCAL_PEERS)->data.string, get(me.rank, PMIX_HOSTNAME)->data.string,
         get(size - 1, PMIX_HOSTNAME)->data.string, get(size - 1, PMIX_APPNUM)->data.uint32);
  printf("\"cpus\": \"%s\", \"locality\": \"%s\", \"topology\": %d, \"folder\": %d}\n",
         cpus ? cpus->data.string : "", cpus ? get(me.rank, PMIX_LOCALITY_STRING)->data.string : "",
         get(all, PMIX_HWLOC_SHMEM_FILE) != NULL,
         access(get(me.rank, PMIX_PROCDIR)->data.string, W_OK) == 0);
}

// Ranks 0 and 1 fence by themselves.
static void pair(void) {
  const pmix_proc_t both[] = {peer(0), peer(1)};
  OK(PMIx_Fence(both, 2, NULL, 0));
  puts("met");
}

static void ask_the_last(void) { puts(get(size - 1, "mine") ? "found" : "not found"); }

static pmix_status_t look_up(const char* key, pmix_pdata_t* found, int wait_seconds) {
  *found = (pmix_pdata_t){0};
  strcpy(found->key, key);
  const pmix_info_t waiting[] = {*info(PMIX_WAIT, NULL, PMIX_BOOL),
                                 *info(PMIX_TIMEOUT, &wait_seconds, PMIX_INT)};
  return PMIx_Lookup(found, 1, wait_seconds ? waiting : NULL, wait_seconds ? 2 : 0);
}

static void names(void) {
  const int16_t small = -7;
  const uint64_t large = UINT64_MAX;
  const double real = 0.1;
  const pmix_proc_t proc = peer(5);
  const pmix_persistence_t once = PMIX_PERSIST_FIRST_READ;
  const pmix_data_range_t private = PMIX_RANGE_PROC_LOCAL;
  char* keys[] = {"small", NULL};
  pmix_pdata_t found;
  if (me.rank == 0) {
    const pmix_info_t own[] = {*info("own", "x", PMIX_STRING),
                               *info(PMIX_RANGE, &private, PMIX_DATA_RANGE)};
    const pmix_info_t brief[] = {*info("brief", "x", PMIX_STRING),
                                 *info(PMIX_PERSISTENCE, &once, PMIX_PERSIST)};
    const pmix_info_t typed[] = {
        *info("small", &small, PMIX_INT16), *info("large", &large, PMIX_UINT64),
        *info("real", &real, PMIX_DOUBLE), *info("proc", &proc, PMIX_PROC)};
    OK(PMIx_Publish(own, 2));
    OK(PMIx_Publish(brief, 2));
    OK(PMIx_Publish(typed, 4));
    CHECK(PMIx_Publish(typed, 1) == PMIX_ERR_DUPLICATE_KEY);
    OK(look_up("own", &found, 0));
  } else {
    OK(look_up("small", &found, 60));
    CHECK(found.value.type == PMIX_INT16 && found.value.data.int16 == small);
    CHECK(found.proc.rank == 0 && strcmp(found.proc.nspace, me.nspace) == 0);
    OK(look_up("large", &found, 0));
    CHECK(found.value.type == PMIX_UINT64 && found.value.data.uint64 == large);
    OK(look_up("real", &found, 0));
    CHECK(found.value.type == PMIX_DOUBLE && found.value.data.dval == real);
    OK(look_up("proc", &found, 0));
    CHECK(found.value.type == PMIX_PROC && found.value.data.proc->rank == 5);
    OK(look_up("brief", &found, 0));
    CHECK(look_up("brief", &found, 0) == PMIX_ERR_NOT_FOUND);
    CHECK(look_up("own", &found, 1) == PMIX_ERR_TIMEOUT);
    CHECK(PMIx_Unpublish(keys, NULL, 0) != PMIX_SUCCESS);
  }
  fence(false);
  if (me.rank == 0) {
    OK(PMIx_Unpublish(keys, NULL, 0));
    CHECK(look_up("small", &found, 0) == PMIX_ERR_NOT_FOUND);
  }
  puts("done");
}

// Prints the context ids of two groups of all ranks.
static void groups(void) {
  const pmix_proc_t all = peer(PMIX_RANK_WILDCARD);
  for (int round = 0; round < 2; ++round) {
    pmix_info_t* results = NULL;
    size_t count = 0;
    OK(PMIx_Group_construct("all", &all, 1, info(PMIX_GROUP_ASSIGN_CONTEXT_ID, NULL, PMIX_BOOL), 1,
                            &results, &count));
    for (size_t at = 0; at < count; ++at) {
      if (PMIX_CHECK_KEY(&results[at], PMIX_GROUP_CONTEXT_ID))
        printf("%zu ", results[at].value.data.size);
    }
    OK(PMIx_Group_destruct("all", NULL, 0));
  }
  puts("");
}

static pmix_value_t* query(char* key, const char* set) {
  pmix_query_t question = {(char*[]){key, NULL}, info(PMIX_PSET_NAME, set, PMIX_STRING), 1};
  pmix_info_t* answers = NULL;
  size_t count = 0;
  OK(PMIx_Query_info(&question, 1, &answers, &count));
  return &answers[0].value;
}

// Prints all the sets, then the rank's own with its members.
static void sets(void) {
  const char* own = get(me.rank, PMIX_PSET_NAME)->data.string;
  printf("%zu: %s; %s:", query(PMIX_QUERY_NUM_PSETS, "")->data.size,
         query(PMIX_QUERY_PSET_NAMES, "")->data.string, own);
  const pmix_data_array_t* members = query(PMIX_QUERY_PSET_MEMBERSHIP, own)->data.darray;
  for (size_t at = 0; at < members->size; ++at)
    printf(" %u", ((pmix_proc_t*)members->array)[at].rank);
  puts("");
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  const char* const mode = argv[1];
  OK(PMIx_Init(&me, NULL, 0));
  size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32;
  if (strcmp(mode, "exchange") == 0) exchange(argv[2], argc > 3 ? atol(argv[3]) : 16);
  if (strcmp(mode, "facts") == 0) facts();
  if (strcmp(mode, "pair") == 0) pair();
  if (strcmp(mode, "ask-the-last") == 0) ask_the_last();
  if (strcmp(mode, "names") == 0) names();
  if (strcmp(mode, "groups") == 0) groups();
  if (strcmp(mode, "sets") == 0) sets();
  if (strcmp(mode, "abort") == 0) PMIx_Abort(9, "out of luck", NULL, 0);
  if (strcmp(mode, "run") == 0) CHECK(system(argv[2]) == 0);
  OK(PMIx_Finalize(NULL, 0));
  return 0;
}
