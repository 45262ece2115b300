// The socket through which `plugsched status` and `plugsched set` reach the daemon. A request and
// its answer are one datagram each. The daemon must never wait for a client, because the client
// cannot run until the daemon schedules it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

inline constexpr const char* kControlSocketPath = "/run/plugsched.socket";

// The daemon's end of the socket. Its destructor removes the socket's file.
class ControlSocket {
 public:
  using Handler = std::function<absl::StatusOr<std::string>(const std::vector<std::string>& words,
                                                            uid_t sender)>;

  // Replaces any socket that an earlier daemon left at `path`.
  absl::Status Open(const std::string& path);
  ~ControlSocket();

  // Readable when a request has arrived.
  int descriptor() const { return *socket_; }

  // Reads one request, if there is one, and sends the handler's answer or error back.
  void AnswerOne(const Handler& handler) const;

 private:
  std::string path_;
  Descriptor socket_;
};

// The client's end: sends a request, and returns the daemon's answer or error.
absl::StatusOr<std::string> AskDaemon(const std::vector<std::string>& words,
                                      const std::string& socket_path = kControlSocketPath);

}  // namespace plugsched
