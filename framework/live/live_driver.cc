#include "framework/live/live_driver.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace plugsched {

void PollUntil(Time until, std::span<pollfd> others, std::span<const pollfd> own) {
  absl::InlinedVector<pollfd, 16> watched(others.begin(), others.end());
  watched.insert(watched.end(), own.begin(), own.end());
  for (pollfd& each : watched) each.revents = 0;
  const int64_t pause_ns = std::max(Duration(0), until - MonotonicNow()).count();
  const timespec timeout{pause_ns / std::nano::den, pause_ns % std::nano::den};
  ppoll(watched.data(), watched.size(), &timeout, nullptr);
  std::copy_n(watched.begin(), others.size(), others.begin());
}

}  // namespace plugsched
