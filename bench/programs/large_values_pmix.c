// large_values_pmix BYTES: each rank puts a value of that size, and reads back everyone's.
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

int main(int argc, char** argv) {
  require(argc == 2, "reading the arguments");
  const size_t bytes = atol(argv[1]);
  pmix_proc_t self;
  require(PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS, "init");
  pmix_proc_t peer = self;
  peer.rank = PMIX_RANK_WILDCARD;
  pmix_value_t* size = NULL;
  require(PMIx_Get(&peer, PMIX_JOB_SIZE, NULL, 0, &size) == PMIX_SUCCESS, "size");

  pmix_value_t mine = {.type = PMIX_BYTE_OBJECT, .data.bo = {malloc(bytes), bytes}};
  srand(self.rank + 1);  // Random bytes, since libpmix compresses what it can.
  for (size_t i = 0; i < bytes; ++i) mine.data.bo.bytes[i] = (char)rand();
  mine.data.bo.bytes[bytes - 1] = (char)self.rank;
  require(PMIx_Put(PMIX_GLOBAL, "value", &mine) == PMIX_SUCCESS, "put");
  require(PMIx_Commit() == PMIX_SUCCESS, "commit");
  const pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, {.flag = true}}};
  require(PMIx_Fence(&peer, 1, &collect, 1) == PMIX_SUCCESS, "fence");

  for (peer.rank = 0; peer.rank < size->data.uint32; ++peer.rank) {
    pmix_value_t* theirs = NULL;
    require(PMIx_Get(&peer, "value", NULL, 0, &theirs) == PMIX_SUCCESS, "get");
    const pmix_byte_object_t got = theirs->data.bo;
    require(got.size == bytes && got.bytes[bytes - 1] == (char)peer.rank, "comparing");
  }
  if (self.rank == 0) printf("%u\n", size->data.uint32);
  require(PMIx_Fence(NULL, 0, NULL, 0) == PMIX_SUCCESS, "last fence");
  return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
