// The priority ladder. All on it are SCHED_FIFO, so Linux runs the highest on each CPU and never
// takes turns. The command's rungs are low, so that the kernel's own real-time threads still run.
#pragma once

namespace plugsched {

inline constexpr int kWaitingRung = 1;  // every thread that is not chosen, even one asleep
inline constexpr int kSpinnerRung = 2;
inline constexpr int kChosenRung = 3;
inline constexpr int kLauncherRung = 4;
inline constexpr int kSupervisorRung = 98;
inline constexpr int kGuardianRung = 99;

// As tracepoints show it.
constexpr int TracedPriorityOf(int rung) { return 99 - rung; }

}  // namespace plugsched
