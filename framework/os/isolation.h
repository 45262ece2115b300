// Runs pieces of work in processes of their own, so that one that crashes or hangs harms no other.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace plugsched {

struct IsolationOptions {
  int processes = 1;
  std::chrono::milliseconds timeout{10'000};  // for each sign of life
  std::function<void(double)> progress;

  // If given, it takes each answer as it comes, and none is returned. An error stops all the work.
  std::function<absl::Status(size_t, const absl::StatusOr<std::string>&)> take;
};

// Given the piece's number, and a function to call now and then as a sign of life.
using IsolatedWork = std::function<std::string(size_t, const std::function<void()>&)>;

// Gives what each piece returned, or Aborted if it crashed, or DeadlineExceeded if it hung. The
// caller must have no other threads.
absl::StatusOr<std::vector<absl::StatusOr<std::string>>> RunIsolated(
    size_t jobs, const IsolatedWork& work, const IsolationOptions& options);

}  // namespace plugsched
