// The fair server of Linux 6.12.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/core/deadline_budget.h"
#include "framework/core/realtime_limit.h"

namespace plugsched {

// Guarantees the plugin's tasks on each CPU the part of a period that the real-time limit leaves.
// Each CPU has a server with that much budget. Time that the plugin gets anyway, or that the CPU is
// idle, comes out of the budget. If budget is left when the period is about to end, the plugin's
// tasks are starving, and the server takes the CPU for them as a deadline task would.
class FairServer final : public RealtimeLimit {
 public:
  FairServer(Context context, Bandwidth limit);

  Time DeadlineOn(Cpu cpu) const override;
  void Charge(Cpu cpu) override;
  bool Tick() override;
  void OnTimer(const Timer& timer) override;
  void SetOccupied(Cpu cpu, bool occupied) override;
  bool Review() override;

 private:
  enum class State : uint8_t {
    kStopped,
    kWaiting,  // until the last moment at which its budget still fits before its deadline
    kServing,
    kSpent  // until its deadline
  };

  struct Server {
    DeadlineBudget budget;
    State state = State::kStopped;
    Time charged_until{};
    uint64_t timer = 0;
    bool occupied = false;
    bool starved = false;  // it serves at once when it starts again
    bool idled = false;    // idle time used up its last budget, and no task has come since
  };

  void Start(Cpu cpu);
  void Enter(Cpu cpu, State state);

  std::vector<Server> servers_;
  CpuSet charged_at_ticks_;
  CpuSet emptied_;  // the CPUs that have lost their last task since Review
};

}  // namespace plugsched
