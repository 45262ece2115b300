// How status and set reach the daemon: one datagram each way. The daemon never waits for a client,
// which could not run until it had stopped waiting.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/os/descriptor.h"

namespace plugsched {

class ControlSocket {
 public:
  using Answerer = std::function<absl::StatusOr<std::string>(const std::vector<std::string>& words,
                                                             bool from_root)>;

  // It takes the place of any that an earlier daemon left.
  absl::Status Open();
  ~ControlSocket();

  int descriptor() const { return *socket_; }
  void AnswerOne(const Answerer& answerer) const;

 private:
  Descriptor socket_;
};

absl::StatusOr<std::string> AskDaemon(const std::vector<std::string>& words);

}  // namespace plugsched
