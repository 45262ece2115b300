/* A client process and a server process that take turns over a pair of pipes. Each waits for the
 * other in poll, with a timeout of 7 ms, and polls again when that expires. It prints a checksum.
 */
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { kRequests = 250, kTimeoutMs = 7, kServerRounds = 1000000, kClientRounds = 400000 };

static int Receive(int from, uint64_t* value) {
  struct pollfd wanted = {.fd = from, .events = POLLIN};
  while (poll(&wanted, 1, kTimeoutMs) == 0) {
  }
  return read(from, value, sizeof(*value)) == sizeof(*value);
}

int main(void) {
  int requests[2];
  int replies[2];
  if (pipe(requests) != 0 || pipe(replies) != 0) return 1;
  uint64_t value = 0;
  const pid_t server = fork();
  prctl(PR_SET_NAME, server == 0 ? "server" : "client");
  for (int request = 0; request < kRequests; ++request) {
    if (server == 0) {
      if (!Receive(requests[0], &value)) return 1;
      value = Work(value, kServerRounds);
      if (write(replies[1], &value, sizeof(value)) < 0) return 1;
    } else {
      value = Work(value, kClientRounds);
      if (write(requests[1], &value, sizeof(value)) < 0 || !Receive(replies[0], &value)) return 1;
    }
  }
  if (server == 0) return 0;
  printf("%llx\n", (unsigned long long)value);
  return waitpid(server, NULL, 0) != server;
}
