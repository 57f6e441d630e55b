// Uses all of PMI-2 through Slurm's client library, and prints what it learned on one line.
// With an argument, rank 1 aborts with that text.
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call)                           \
  if ((call) != PMI2_SUCCESS) {             \
    fprintf(stderr, "failed: %s\n", #call); \
    exit(1);                                \
  }

int main(int argc, char** argv) {
  int spawned = 0, size = 0, rank = 0, app = 0, length = 0, found = 0, place = 0, sum = 0;
  char job[256], key[PMI2_MAX_KEYLEN], own[PMI2_MAX_VALLEN], value[PMI2_MAX_VALLEN];
  char left[PMI2_MAX_VALLEN], right[PMI2_MAX_VALLEN], mapping[PMI2_MAX_VALLEN];
  TRY(PMI2_Init(&spawned, &size, &rank, &app));
  TRY(PMI2_Job_GetId(job, sizeof job));
  if (argc > 1 && rank == 1) PMI2_Abort(1, argv[1]);

  snprintf(key, sizeof key, "key%d", rank);
  snprintf(own, sizeof own, "%d; a=b", rank);
  TRY(PMI2_KVS_Put(key, own));
  if (rank == 0) TRY(PMI2_Nameserv_publish("service", NULL, "port"));
  TRY(PMI2_KVS_Fence());
  for (int other = 0; other < size; ++other) {
    snprintf(key, sizeof key, "key%d", other);
    TRY(PMI2_KVS_Get(job, other, key, value, sizeof value, &length));
    sum += atoi(value);
  }
  printf("rank %d of %d sum %d last '%s'", rank, size, sum, value);
  TRY(PMI2_Nameserv_lookup("service", NULL, value, sizeof value));
  printf(" name %s", value);

  snprintf(own, sizeof own, "%d", rank);
  if (atoi(getenv("MUSTER_LOCAL_RANK")) == 0) TRY(PMI2_Info_PutNodeAttr("leader", own));
  TRY(PMI2_Info_GetNodeAttr("leader", value, sizeof value, &found, 1));
  TRY(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));
  TRY(PMIX_Ring(own, &place, &size, left, right, sizeof left));
  printf(" leader %s in %s ring %s<%d<%s\n", value, mapping, left, place, right);
  if (rank == 0) TRY(PMI2_Nameserv_unpublish("service", NULL));
  TRY(PMI2_Finalize());
  return 0;
}
