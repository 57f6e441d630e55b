// Jobs that spawn or connect to each other. The first argument picks how:
//   spawn DEPTH [KEY VALUE]...   starts two of itself, with that info, which go on DEPTH - 1 times
//   spawn-two                    starts one and two of itself, as two programs of one job
//   spawn-other PROGRAM          prints whether starting it failed
//   halves                       the even ranks accept the odd ones
//   accept, connect              meet by the published name "meeting"
//   open-port, connect-to PORT   print a port and exit; print whether connecting to it failed
// Those who meet print "ROLE RANK of SIZE met OTHERS sum SUM", where SUM counts both sides.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;

static void greet(const char* role, MPI_Comm both) {
  int own = 0, size = 0, others = 0, one = 1, sum = 0;
  MPI_Comm merged;
  MPI_Comm_rank(both, &own);
  MPI_Comm_size(both, &size);
  MPI_Comm_remote_size(both, &others);
  MPI_Intercomm_merge(both, 0, &merged);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, merged);
  MPI_Comm_free(&merged);
  MPI_Comm_disconnect(&both);
  printf("%s %d of %d met %d sum %d\n", role, own, size, others, sum);
}

static void tell_surroundings(void) {
  char folder[4096], host[MPI_MAX_PROCESSOR_NAME];
  int *app = NULL, *universe = NULL, found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &app, &found);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
  gethostname(host, sizeof host);
  fprintf(stderr, "app %d of universe %d on %s in %s with %s\n", *app, *universe, host,
          getcwd(folder, sizeof folder), getenv("GIFT") ? getenv("GIFT") : "nothing");
}

static void spawn(char* program, int depth, char** pairs) {
  if (depth == 0) return;
  char next[16];
  snprintf(next, sizeof next, "%d", depth - 1);
  MPI_Info info;
  MPI_Info_create(&info);
  for (; *pairs; pairs += 2) MPI_Info_set(info, pairs[0], pairs[1]);
  MPI_Comm children;
  MPI_Comm_spawn(program, (char*[]){"spawn", next, NULL}, 2, info, 0, MPI_COMM_WORLD, &children,
                 MPI_ERRCODES_IGNORE);
  greet("parent", children);
}

static void spawn_two(char* program) {
  char* arguments[] = {"spawn", "0", NULL};
  MPI_Comm children;
  MPI_Comm_spawn_multiple(2, (char*[]){program, program}, (char**[]){arguments, arguments},
                          (int[]){1, 2}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0,
                          MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
  greet("parent", children);
}

static void meet(int accepting, MPI_Comm side) {
  char port[MPI_MAX_PORT_NAME] = "";
  int own = 0;
  MPI_Comm both;
  MPI_Comm_rank(side, &own);
  if (accepting) {
    if (own == 0) {
      MPI_Open_port(MPI_INFO_NULL, port);
      MPI_Publish_name("meeting", MPI_INFO_NULL, port);
    }
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, side, &both);
  } else {
    while (own == 0 && MPI_Lookup_name("meeting", MPI_INFO_NULL, port) != MPI_SUCCESS)
      usleep(10000);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, side, &both);
  }
  greet(accepting ? "server" : "client", both);
}

static void expect_errors(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* const mode = argv[1];
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    greet("child", other);
    tell_surroundings();
  }
  if (strcmp(mode, "spawn") == 0) {
    spawn(argv[0], atoi(argv[2]), argv + 3);
  } else if (strcmp(mode, "spawn-two") == 0) {
    spawn_two(argv[0]);
  } else if (strcmp(mode, "spawn-other") == 0) {
    expect_errors();
    puts(MPI_Comm_spawn(argv[2], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                        MPI_ERRCODES_IGNORE)
             ? "failed"
             : "started");
  } else if (strcmp(mode, "open-port") == 0) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    puts(port);
  } else if (strcmp(mode, "connect-to") == 0) {
    expect_errors();
    puts(MPI_Comm_connect(argv[2], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other) ? "failed"
                                                                             : "connected");
  } else if (strcmp(mode, "halves") == 0) {
    expect_errors();
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &other);
    meet(rank % 2 == 0, other);
  } else {
    expect_errors();
    meet(strcmp(mode, "accept") == 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
