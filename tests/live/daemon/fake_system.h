// Stand-ins for the kernel's side of the daemon, so that its loop can run without scheduling any
// real thread.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "framework/live/daemon/daemon.h"

namespace plugsched {

// A system of one CPU and two threads: "hog", which is always runnable, and "sleeper", which is
// always asleep. A test may use the atomic members from another thread.
class FakeSystem final : public SystemDriver {
 public:
  static constexpr Tid kHog = 101;
  static constexpr Tid kSleeper = 102;

  void StartOver() override {
    using Kind = ThreadEvent::Kind;
    ++starts;
    pending_ = {{.kind = Kind::kCreated, .thread = kSleeper, .properties = {"sleeper", 5}},
                {.kind = Kind::kBlocked, .thread = kSleeper},
                {.kind = Kind::kCreated, .thread = kHog, .properties = {"hog"}}};
  }
  Time Await(Time until, std::span<pollfd> others, std::vector<ThreadEvent>& events) override {
    // Requests are left for the next call, so that every answer knows of both threads.
    PollUntil(pending_.empty() ? until : Time(0), pending_.empty() ? others : others.first(0), {});
    events.clear();
    events.swap(pending_);
    return MonotonicNow();
  }
  void Assign(Cpu /*cpu*/, Tid thread, Time /*cause*/) override { assigned_ = thread; }
  void Commit() override { running = assigned_; }
  Duration CpuTimeOf(Tid /*thread*/) const override { return kNever; }
  Control Measures() const override { return {}; }
  absl::Status Health() const override {
    return ejected ? absl::UnavailableError("ejected") : absl::OkStatus();
  }
  int64_t rescues() const override { return 7; }

  std::atomic<int> starts = 0;
  std::atomic<Tid> running = kUnknownTid;
  std::atomic<bool> ejected = false;

 private:
  std::vector<ThreadEvent> pending_;
  Tid assigned_ = kUnknownTid;
};

}  // namespace plugsched
