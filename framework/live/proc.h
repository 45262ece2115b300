// Threads, as /proc and the scheduling calls show them. Nothing here takes a lock that a thread
// could hold while it is kept off the CPU, as reading its stat file would.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

struct ThreadStatus {
  std::string name;
  char state = 'R';
  Tid process = kUnknownTid;
  Tid parent = kUnknownTid;  // of its process
};

// Up to a few kilobytes; empty if it cannot be read.
std::string ReadSmallFile(const std::string& path);

std::vector<Tid> AllThreads();

// Each gives nothing, or false, if the thread is gone.
std::optional<ThreadStatus> StatusOf(Tid thread);
std::optional<int> NiceOf(Tid thread);
std::optional<Policy> KernelPolicyOf(Tid thread);
bool SetAffinity(Tid thread, const std::vector<Cpu>& cpus);

// SCHED_FIFO; or, for 0, the ordinary policy.
bool SetFifoPriority(Tid thread, int priority);

// The error for a SetFifoPriority that failed with this errno.
absl::Status RealTimeRefused(int error);

}  // namespace plugsched
