/* A server with a thread for each connection, and a client process that keeps four connections busy
 * over loopback TCP. It prints a checksum of all the replies. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { kConnections = 4, kRequests = 1500, kServerRounds = 150000, kClientRounds = 40000 };

struct ps_connection {
  pthread_t thread;
  int socket;
  uint64_t value;
};

static void* Serve(void* argument) {
  struct ps_connection* own = argument;
  while (read(own->socket, &own->value, sizeof(own->value)) == sizeof(own->value)) {
    own->value = Work(own->value, own->value % kServerRounds);
    if (write(own->socket, &own->value, sizeof(own->value)) < 0) exit(1);
  }
  return NULL;
}

static void* Ask(void* argument) {
  struct ps_connection* own = argument;
  for (int request = 0; request < kRequests; ++request) {
    own->value = Work(own->value, own->value % kClientRounds);
    if (write(own->socket, &own->value, sizeof(own->value)) < 0) exit(1);
    if (read(own->socket, &own->value, sizeof(own->value)) != sizeof(own->value)) exit(1);
  }
  close(own->socket);
  return NULL;
}

int main(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr* place = (struct sockaddr*)&address;
  socklen_t size = sizeof(address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, place, size) != 0 || listen(listener, kConnections) != 0 ||
      getsockname(listener, place, &size) != 0) {
    return 1;
  }
  const pid_t client = fork();
  struct ps_connection connections[kConnections];
  for (int i = 0; i < kConnections; ++i) {
    struct ps_connection* next = &connections[i];
    next->value = (uint64_t)i;
    next->socket = client == 0 ? socket(AF_INET, SOCK_STREAM, 0) : accept(listener, NULL, NULL);
    if (client == 0 && connect(next->socket, place, size) != 0) return 1;
    pthread_create(&next->thread, NULL, client == 0 ? Ask : Serve, next);
  }
  uint64_t checksum = 0;
  for (int i = 0; i < kConnections; ++i) {
    pthread_join(connections[i].thread, NULL);
    checksum ^= connections[i].value;
  }
  if (client == 0) return printf("%llx\n", (unsigned long long)checksum) < 0;
  int status = 1;
  waitpid(client, &status, 0);
  return status != 0;
}
