// bare_tls COUNT PROGRAM: the least that agents under Slurm can cost, if they call back over TLS.
// srun starts COUNT copies of this, and each makes one handshake and becomes the program.
#define _GNU_SOURCE
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned server_key(SSL* session, const char* name, unsigned char* key, unsigned room) {
  memset(key, 'k', 32);
  return 32;
}

static unsigned client_key(SSL* session, const char* hint, char* name, unsigned name_room,
                           unsigned char* key, unsigned room) {
  strcpy(name, "bare");
  return server_key(session, name, key, room);
}

static SSL_CTX* settings(void) {
  SSL_CTX* const context = SSL_CTX_new(TLS_method());
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_psk_client_callback(context, client_key);
  SSL_CTX_set_psk_server_callback(context, server_key);
  SSL_CTX_set_num_tickets(context, 0);
  return context;
}

static void shake_hands(SSL_CTX* context, int connection, int (*side)(SSL*)) {
  setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  SSL* const session = SSL_new(context);
  if (!SSL_set_fd(session, connection) || side(session) != 1) exit(1);
}

// bare_tls --agent PORT PROGRAM
static int agent(char** words) {
  SSL_CTX* const context = settings();
  struct addrinfo* head = NULL;
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (getaddrinfo(getenv("SLURM_LAUNCH_NODE_IPADDR"), words[2], NULL, &head) != 0 ||
      connect(connection, head->ai_addr, head->ai_addrlen) != 0) {
    return 1;
  }
  shake_hands(context, connection, SSL_connect);
  return execvp(words[3], words + 3);
}

int main(int argc, char** argv) {
  if (argc == 4) return agent(argv);
  struct sockaddr_in address = {0};
  const int door = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (argc != 3 || listen(door, SOMAXCONN) != 0) return 2;
  getsockname(door, (struct sockaddr*)&address, &(socklen_t){sizeof address});
  char port[8];
  snprintf(port, sizeof port, "%d", ntohs(address.sin_port));
  if (fork() == 0) _exit(execlp("srun", "srun", argv[0], "--agent", port, argv[2], NULL));

  SSL_CTX* const context = settings();
  for (int left = atoi(argv[1]); left > 0; --left) {
    shake_hands(context, accept(door, NULL, NULL), SSL_accept);
  }
  int status = 1;
  wait(&status);
  return status != 0;
}
