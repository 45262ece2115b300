#include "framework/live/ladder/cpu_accounting.h"

#include <algorithm>

namespace plugsched {

void CpuAccounting::RecordChoice(Cpu cpu, Tid thread, Time cause, Time now) {
  std::vector<Choice>& choices = cpus_[cpu].choices;
  if (!choices.empty()) choices.back().until = std::min(choices.back().until, now);
  if (thread != kUnknownTid) choices.push_back({thread, now, kNever, cause});
}

void CpuAccounting::RecordSwitch(Cpu cpu, Time time, Occupant occupant, Tid thread) {
  CpuRecord& record = cpus_[cpu];
  const Time start = std::min(std::exchange(record.since, time), time);
  Duration unchosen = time - start;
  for (Choice& choice : record.choices) {
    const Time from = std::max(choice.from, start);
    const Time until = std::min(choice.until, time);
    if (occupant == Occupant::kSpinner && from < until) control_.supervisor += until - from;
    if (choice.thread != thread || from >= until) continue;
    unchosen -= until - from;
    if (choice.cause != kNever) latencies_.Add(from - std::exchange(choice.cause, kNever));
  }
  std::erase_if(record.choices, [&](const Choice& choice) { return choice.until <= time; });
  switch (occupant) {
    case Occupant::kNobody:
    case Occupant::kSpinner: break;  // counted above, and only while a thread was chosen
    case Occupant::kThread:
      cpu_times_[thread] += time - start;
      control_.unchosen += unchosen;
      break;
    case Occupant::kSupervisor: control_.supervisor += time - start; break;
    case Occupant::kOutsider: control_.outsiders += time - start; break;
  }
}

// Includes the present stint of a chosen thread, which no switch has ended yet.
Duration CpuAccounting::CpuTimeOf(Tid thread, Time now) const {
  const auto counted = cpu_times_.find(thread);
  Duration total = counted != cpu_times_.end() ? counted->second : Duration(0);
  for (const CpuRecord& record : cpus_) {
    if (record.choices.empty() || record.choices.back().thread != thread ||
        record.choices.back().until != kNever)
      continue;
    total += now - std::min(now, std::max(record.since, record.choices.back().from));
  }
  return total;
}

Control CpuAccounting::Measures() const {
  Control control = control_;
  control.decision_latency = latencies_.Summary();
  return control;
}

}  // namespace plugsched
