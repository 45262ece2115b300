// The BPF program, in the kernel. It is the system's scheduler for as long as this object, or this
// process, lasts.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "framework/live/daemon/sched_ext/relay.h"
#include "framework/os/descriptor.h"

struct bpf_object;
struct ring_buffer;

namespace plugsched {

// Parsed, but not given to the kernel; null if that fails.
std::shared_ptr<bpf_object> OpenRelayObject();

class LoadedRelay {
 public:
  // `cpus` is one more than the highest CPU's number.
  absl::Status Attach(int cpus, std::function<void(const RelayEvent&)> on_event);

  int descriptor() const { return events_; }  // readable when there are events
  void Drain() const;
  void Kick() const;
  volatile RelayBoard& board() const { return *board_; }

 private:
  absl::Status Load(int cpus);

  std::function<void(const RelayEvent&)> on_event_;
  std::shared_ptr<bpf_object> object_;
  std::shared_ptr<RelayBoard> board_;
  std::shared_ptr<ring_buffer> ring_;
  int events_ = -1;
  int kick_ = -1;
  Descriptor link_;
};

}  // namespace plugsched
