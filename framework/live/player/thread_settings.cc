#include "framework/live/player/thread_settings.h"

#include <sys/resource.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "framework/live/proc.h"
#include "framework/model/status.h"
#include "framework/model/what_if_scope.h"
#include "framework/os/descriptor.h"

namespace plugsched {
namespace {

constexpr int kWeakestLinuxNice = 19;
constexpr const char* kSliceAttribute = "slice";

absl::StatusOr<int64_t> ParseSlice(const Setting& attribute) {
  return Tunable{.type = PS_TUNABLE_DURATION, .max = kLongestRun.count()}.Parse(attribute.value);
}

void Overlay(const Properties& asked, ThreadSettings& settings) {
  settings.nice = std::min(asked.nice.value_or(settings.nice), kWeakestLinuxNice);
  settings.policy = asked.policy.value_or(settings.policy);
  if (asked.cpus) settings.cpus = *asked.cpus;
  for (const Setting& attribute : asked.attributes) {
    if (attribute.name == kSliceAttribute)
      settings.slice = Duration(ParseSlice(attribute).value_or(0));
  }
}

// `limit` is the option of ulimit that would allow the setting.
absl::Status Refusal(int error, const std::string& setting, const std::string& limit = "") {
  if (error == ESRCH) return absl::OkStatus();
  std::string message = absl::StrCat("the kernel refuses ", setting, ": ", ErrorText(error));
  if ((error == EPERM || error == EACCES) && !limit.empty())
    absl::StrAppend(&message, ".\nThis setting needs root, CAP_SYS_NICE or \"ulimit ", limit, "\"");
  return absl::PermissionDeniedError(message + ".");
}

std::string NiceLimitFor(int nice) { return absl::StrCat("-e ", 20 - nice); }

absl::Status PolicyRefusal(int error, const ThreadSettings& settings) {
  const Policy& policy = settings.policy;
  const std::string name = "policy " + std::string(PolicyName(policy.kind));
  if (!policy.realtime()) return Refusal(error, name, NiceLimitFor(settings.nice));
  return Refusal(error, absl::StrCat(name, " ", policy.realtime_priority),
                 absl::StrCat("-r ", policy.realtime_priority));
}

}  // namespace

ThreadSettings SettingsAfter(ThreadSettings settings, const Properties& asked,
                             const Workload& workload, TaskOrdinal which) {
  Overlay(asked, settings);
  for (const WhatIf& what_if : workload.what_ifs) {
    if (Selects(what_if.tasks, workload.tasks[which.spec], which.ordinal))
      Overlay(what_if.forced, settings);
  }
  return settings;
}

absl::StatusOr<std::vector<std::string>> CheckAttributes(const Workload& workload,
                                                         bool kernel_takes_slices) {
  std::vector<std::string> warnings;
  std::set<std::string> ignored;
  for (const Properties* properties : workload.AllProperties()) {
    for (const Setting& attribute : properties->attributes) {
      if (attribute.name != kSliceAttribute) {
        if (!ignored.insert(attribute.name).second) continue;
        warnings.push_back(absl::StrCat(attribute.origin.Prefix(), "native has no attribute ",
                                        Quoted(attribute.name), " and ignores it"));
        continue;
      }
      const absl::StatusOr<int64_t> slice = ParseSlice(attribute);
      if (!slice.ok()) return At(attribute.origin, BadInput("slice: ", slice.status().message()));
      if (*slice > 0 && !kernel_takes_slices) {
        return At(attribute.origin, BadInput("this kernel cannot give a task its own slice; that "
                                             "needs Linux 6.12 or later"));
      }
    }
  }
  return warnings;
}

// The policy comes last, since a thread that becomes real-time may preempt the caller.
absl::Status ApplySettings(Tid thread, const std::optional<ThreadSettings>& before,
                           const ThreadSettings& after, const std::vector<Cpu>& kernel_cpus) {
  if (!before || before->cpus != after.cpus) {
    std::vector<Cpu> cpus = after.cpus.empty() ? kernel_cpus : std::vector<Cpu>();
    for (const Cpu cpu : after.cpus) cpus.push_back(kernel_cpus[cpu]);
    if (!SetAffinity(thread, cpus)) {
      const int error = errno;
      return Refusal(error, "an affinity for Linux's CPUs " + absl::StrJoin(cpus, ","));
    }
  }
  if ((!before || before->nice != after.nice) &&
      setpriority(PRIO_PROCESS, thread, after.nice) != 0) {
    const int error = errno;
    const std::string setting = absl::StrCat("nice ", after.nice, " for a thread at nice ",
                                             getpriority(PRIO_PROCESS, thread));
    return Refusal(error, setting, NiceLimitFor(after.nice));
  }
  if (before && before->policy == after.policy && before->slice == after.slice)
    return absl::OkStatus();
  if (SetPolicy(thread, after.policy, after.nice, after.slice)) return absl::OkStatus();
  return PolicyRefusal(errno, after);
}

}  // namespace plugsched
