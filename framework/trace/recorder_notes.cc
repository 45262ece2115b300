#include "framework/trace/recorder_notes.h"

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/machine.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

// Reads a list such as "0,2,4-7", in rising order, up to its end or its first fault.
std::vector<Cpu> TakeCpus(Scanner list) {
  std::vector<Cpu> cpus;
  for (Cpu first = 0; list.TakeNumber(first); list.Take(",")) {
    Cpu last = first;
    if (list.Take("-")) list.TakeNumber(last);
    if (first <= (cpus.empty() ? -1 : cpus.back()) || last >= kMaxCpus) break;
    for (Cpu cpu = first; cpu <= last; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

// A length that is absent is 0, and one that cannot be read is negative.
Duration LengthAfter(std::string_view key, std::string_view line) {
  int64_t nanoseconds = 0;
  if (line.find(key) != std::string_view::npos && !After(key, line).TakeNumber(nanoseconds))
    nanoseconds = -1;
  return Duration(nanoseconds);
}

bool TakePath(Scanner field, std::string& path) {
  return absl::CUnescape(std::string(field.TakeWord()), &path) && CheckCgroupPath(path).ok();
}

void ReadMachineNote(std::string_view line, TracedMachine& machine, RecorderNotes& notes) {
  constexpr int kHighestHz = 10'000;
  machine.kernel = After(" kernel=", line).TakeWord();
  notes.hides_outsiders = !machine.kernel.empty();
  if (int hz = 0; After(" hz=", line).TakeNumber(hz) && hz > 0 && hz <= kHighestHz) machine.hz = hz;
  machine.allowed = TakeCpus(After(" allowed=", line));
}

bool ReadFactsNote(std::string_view line, RecorderNotes& notes) {
  RecordingFacts& facts = notes.facts;
  facts.all_tasks = After(" tasks=", line).TakeWord() == "all";
  if (facts.all_tasks) notes.hides_outsiders = false;
  facts.missing =
      absl::StrSplit(std::string(After(" missing=", line).TakeWord()), ',', absl::SkipEmpty());
  After(" changed_cgroups=", line).TakeNumber(facts.changed_cgroups);
  After(" brief_switches=", line).TakeNumber(facts.brief_switches);
  const Bandwidth limit{LengthAfter(" rt_runtime_ns=", line), LengthAfter(" rt_period_ns=", line)};
  if (limit == Bandwidth()) return true;
  if (!CheckRealtimeLimit(limit).ok()) return false;
  facts.realtime_limit = limit;
  return true;
}

bool ReadCgroupNote(std::string_view line, std::vector<CgroupSpec>& cgroups) {
  CgroupSpec cgroup{.idle = After(" idle=", line).Take("1"),
                    .burst = LengthAfter(" burst_ns=", line)};
  const Bandwidth max{LengthAfter(" quota_ns=", line), LengthAfter(" period_ns=", line)};
  if (max != Bandwidth()) cgroup.max = max;
  const bool valid = TakePath(After(" path=", line), cgroup.path) && cgroup.path != kRootCgroup &&
                     (cgroup.idle || After(" weight=", line).TakeNumber(cgroup.weight)) &&
                     cgroup.weight >= 1 && cgroup.weight <= kMaxCgroupWeight &&
                     (!cgroup.max || CheckCpuMax(max).ok()) && CheckBurst(cgroup).ok();
  if (!valid || cgroups.size() >= kMaxCgroupNotes) return false;
  cgroups.push_back(std::move(cgroup));
  return true;
}

bool ReadPolicyIn(std::string_view line, Policy& policy) {
  constexpr std::array kPolicies{PS_POLICY_NORMAL, PS_POLICY_BATCH,       PS_POLICY_IDLE,
                                 PS_POLICY_FIFO,   PS_POLICY_ROUND_ROBIN, PS_POLICY_DEADLINE};
  const auto* kind = std::ranges::find(kPolicies, After(" policy=", line).TakeWord(), PolicyName);
  if (kind == kPolicies.end()) return false;
  policy.kind = *kind;
  if (policy.realtime()) {
    return After(" priority=", line).TakeNumber(policy.realtime_priority) &&
           policy.realtime_priority >= 1 && policy.realtime_priority <= kTopRealtimePriority;
  }
  if (!policy.deadline()) return true;
  policy.reservation = {LengthAfter(" runtime_ns=", line), LengthAfter(" deadline_ns=", line),
                        LengthAfter(" period_ns=", line)};
  return CheckReservation(policy.reservation).ok();
}

bool ReadTaskNote(std::string_view line, std::vector<SettingsNote>& notes) {
  SettingsNote note{.time = LengthAfter(" time_ns=", line), .run = LengthAfter(" run_ns=", line)};
  TaskSettings& settings = note.settings;
  settings.cpus = TakeCpus(After(" cpus=", line));
  const Scanner cgroup = After(" cgroup=", line);
  const bool valid = After(" pid=", line).TakeNumber(note.tid) && note.time >= Time(0) &&
                     note.run >= Duration(0) && note.run <= kLongestRun &&
                     ReadPolicyIn(line, settings.policy) && !settings.cpus.empty() &&
                     (cgroup.rest().empty() || TakePath(cgroup, settings.cgroup));
  if (!valid || notes.size() >= kMaxSettingsNotes) return false;
  notes.push_back(std::move(note));
  return true;
}

}  // namespace

bool ReadRecorderComment(std::string_view line, TracedMachine& machine, RecorderNotes& notes) {
  Scanner kind = After(kRecorderComment, line);
  if (kind.Take("-task:")) return ReadTaskNote(line, notes.settings);
  if (kind.Take("-cgroup:")) return ReadCgroupNote(line, notes.facts.cgroups);
  if (kind.Take("-recording:")) return ReadFactsNote(line, notes);
  if (kind.Take(":")) ReadMachineNote(line, machine, notes);
  return true;  // a later release may write other comments
}

}  // namespace plugsched
