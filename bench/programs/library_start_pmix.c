// What library_start does, as a plain PMIx client.
#include <pmix.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  pmix_proc_t self;
  if (PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS) return 1;
  pmix_proc_t peer = self;
  peer.rank = PMIX_RANK_WILDCARD;
  pmix_value_t* size = NULL;
  char address[64];
  memset(address, (char)self.rank, sizeof address);
  pmix_value_t mine = {.type = PMIX_BYTE_OBJECT, .data.bo = {address, sizeof address}};
  const pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {PMIX_BOOL, {.flag = true}}};
  if (PMIx_Get(&peer, PMIX_JOB_SIZE, NULL, 0, &size) != PMIX_SUCCESS ||
      PMIx_Put(PMIX_GLOBAL, "address", &mine) != PMIX_SUCCESS || PMIx_Commit() != PMIX_SUCCESS ||
      PMIx_Fence(&peer, 1, &collect, 1) != PMIX_SUCCESS) {
    return 1;
  }
  for (peer.rank = 0; peer.rank < size->data.uint32; ++peer.rank) {
    pmix_value_t* theirs = NULL;
    if (PMIx_Get(&peer, "address", NULL, 0, &theirs) != PMIX_SUCCESS) return 1;
    if (theirs->data.bo.bytes[0] != (char)peer.rank) return 1;
  }
  if (self.rank == 0) printf("%u\n", size->data.uint32);
  return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}
