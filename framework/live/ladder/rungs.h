// The ladder is the fixed set of real-time priorities with which a live run controls threads, and a
// rung is one of those priorities. Every thread on the ladder is SCHED_FIFO, so Linux runs the
// highest thread on each CPU and never slices time. The command's rungs are low, so that the
// kernel's own real-time threads still run.
#pragma once

namespace plugsched {

inline constexpr int kWaitingRung = 1;  // every thread that is not chosen, including sleepers
inline constexpr int kSpinnerRung = 2;
inline constexpr int kChosenRung = 3;
inline constexpr int kExemptRung = 4;  // exiting threads, and the player's main thread
inline constexpr int kSupervisorRung = 98;
inline constexpr int kGuardianRung = 99;

// Converts a rung to the priority that tracepoints report.
constexpr int TracedPriorityOf(int rung) { return 99 - rung; }

}  // namespace plugsched
