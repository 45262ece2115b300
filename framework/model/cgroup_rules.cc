#include "framework/model/cgroup_rules.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// These are Linux's own bounds.
constexpr Duration kMinQuota = std::chrono::milliseconds(1);
constexpr Duration kMinQuotaPeriod = std::chrono::milliseconds(1);
constexpr Duration kMaxQuotaPeriod = std::chrono::seconds(1);
constexpr Duration kMinDeadlineRuntime{1024};
constexpr Duration kMinDeadlinePeriod = std::chrono::microseconds(100);
constexpr Duration kMaxDeadlinePeriod = std::chrono::microseconds(1 << 22);

constexpr Duration kMinRealtimePeriod = std::chrono::milliseconds(1);
constexpr Duration kMaxRealtimePeriod = std::chrono::minutes(1);

absl::Status CheckLength(const char* what, Duration length, Duration min, Duration max) {
  if (length >= min && length <= max) return absl::OkStatus();
  return BadInput(what, " ", FormatDuration(length), " is out of range; use ", FormatDuration(min),
                  " to ", FormatDuration(max));
}

absl::Status CheckSettings(const CgroupSpec& cgroup) {
  if (cgroup.weight < 1 || cgroup.weight > kMaxCgroupWeight)
    return BadInput("weight ", cgroup.weight, " is out of range; use 1 to ", kMaxCgroupWeight);
  if (cgroup.idle && cgroup.weight != kDefaultCgroupWeight)
    return BadInput("an idle cgroup has no weight; remove either weight or idle");
  if (cgroup.max) PS_RETURN_IF_ERROR(CheckCpuMax(*cgroup.max));
  return CheckBurst(cgroup);
}

absl::Status CheckDeclaration(const CgroupSpec& cgroup) {
  PS_RETURN_IF_ERROR(CheckCgroupPath(cgroup.path));
  if (cgroup.path == kRootCgroup) {
    return BadInput("the root cgroup \"/\" has no settings; ",
                    "put the tasks in a cgroup beneath it, such as \"/all\"");
  }
  const absl::Status valid = CheckSettings(cgroup);
  return valid.ok() ? valid : BadInput("cgroup ", Quoted(cgroup.path), ": ", valid.message());
}

// Adds a cgroup and its ancestors to `known`, which holds the root.
absl::Status Count(std::string_view path, std::set<std::string>& known) {
  AddWithAncestors(path, known);
  if (std::ssize(known) <= kMaxCgroups + 1) return absl::OkStatus();
  return BadInput("with ", Quoted(path), " there are more cgroups than the limit of ", kMaxCgroups,
                  ", counting parents that are not declared");
}

absl::Status CheckCgroups(const Workload& workload) {
  std::set<std::string> known{std::string(kRootCgroup)};
  std::map<std::string_view, int> declared_at;
  for (const CgroupSpec& cgroup : workload.cgroups) {
    const Origin origin{workload.file, cgroup.line};
    PS_RETURN_IF_ERROR(At(origin, CheckDeclaration(cgroup)));
    if (const auto [first, is_new] = declared_at.emplace(cgroup.path, cgroup.line); !is_new) {
      return At(origin,
                BadInput("the cgroup ", Quoted(cgroup.path), " is declared twice",
                         first->second > 0 ? absl::StrCat(", first at line ", first->second) : "",
                         "; put its settings together"));
    }
    PS_RETURN_IF_ERROR(At(origin, Count(cgroup.path, known)));
  }
  for (const CgroupUse& use : CgroupUses(workload)) {
    const Origin origin{workload.file, use.line};
    PS_RETURN_IF_ERROR(At(origin, CheckCgroupPath(use.path)));
    PS_RETURN_IF_ERROR(At(origin, Count(use.path, known)));
  }
  // A program may have added a change that no step uses.
  for (const Properties& change : workload.changes) {
    if (change.cgroup) PS_RETURN_IF_ERROR(At({workload.file}, CheckCgroupPath(*change.cgroup)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCgroupPath(std::string_view path) {
  const auto refuse = [&](const auto&... why) {
    return BadInput("the cgroup path ", Quoted(path), " ", why...);
  };
  if (path == kRootCgroup) return absl::OkStatus();
  if (path.empty()) return refuse("is empty; write one such as \"/web\", or \"/\" for the root");
  if (path.size() > kMaxCgroupPathBytes)
    return refuse("is longer than the limit of ", kMaxCgroupPathBytes, " bytes");
  if (!path.starts_with('/'))
    return refuse("must begin with a slash, as in ", Quoted("/" + std::string(path)));
  if (std::ranges::any_of(path, absl::ascii_iscntrl)) return refuse("has a control character");
  const std::vector<std::string> names = absl::StrSplit(std::string(path.substr(1)), '/');
  for (const std::string& name : names) {
    if (name.empty()) return refuse("has an empty name; write one name after each slash");
    if (name == "." || name == "..")
      return refuse("has ", Quoted(name), " in it; write the whole path from the root");
    if (name != Trimmed(name)) return refuse("has a blank at the start or end of a name");
  }
  if (std::ssize(names) > kMaxCgroupDepth)
    return refuse("is ", names.size(), " levels deep, and the limit is ", kMaxCgroupDepth);
  return absl::OkStatus();
}

absl::Status CheckCpuMax(Bandwidth max) {
  PS_RETURN_IF_ERROR(CheckLength("the quota", max.quota, kMinQuota, kMaxQuota));
  return CheckLength("the period", max.period, kMinQuotaPeriod, kMaxQuotaPeriod);
}

absl::Status CheckBurst(const CgroupSpec& cgroup) {
  if (cgroup.burst == Duration(0)) return absl::OkStatus();
  if (cgroup.burst < Duration(0)) return BadInput("the burst is negative");
  if (!cgroup.max)
    return BadInput("a burst needs a quota; set max too, for example to \"50ms / 100ms\"");
  if (cgroup.burst <= cgroup.max->quota) return absl::OkStatus();
  return BadInput("the burst ", FormatDuration(cgroup.burst), " is above the quota; use at most ",
                  FormatDuration(cgroup.max->quota), ", or raise max");
}

absl::Status CheckReservation(const Reservation& reservation) {
  const auto [runtime, deadline, period] = reservation;
  const auto out_of_order = [](const char* first, Duration longer, const char* second,
                               Duration shorter) {
    return BadInput("the ", first, " ", FormatDuration(longer), " is longer than the ", second, " ",
                    FormatDuration(shorter), "; Linux needs runtime <= deadline <= period");
  };
  if (runtime > deadline) return out_of_order("runtime", runtime, "deadline", deadline);
  if (deadline > period) return out_of_order("deadline", deadline, "period", period);
  PS_RETURN_IF_ERROR(CheckLength("the period", period, kMinDeadlinePeriod, kMaxDeadlinePeriod));
  return CheckLength("the runtime", runtime, kMinDeadlineRuntime, deadline);
}

absl::Status CheckRealtimeLimit(Bandwidth limit) {
  PS_RETURN_IF_ERROR(
      CheckLength("the period", limit.period, kMinRealtimePeriod, kMaxRealtimePeriod));
  if (limit.quota > Duration(0) && limit.quota <= limit.period) return absl::OkStatus();
  return BadInput("the runtime ", FormatDuration(limit.quota),
                  " must be above 0 and at most the period, ", FormatDuration(limit.period));
}

absl::Status CheckCgroupsAndLimits(const Workload& workload) {
  PS_RETURN_IF_ERROR(CheckCgroups(workload));
  for (const Properties* properties : workload.AllProperties()) {
    if (!properties->policy || !properties->policy->deadline()) continue;
    PS_RETURN_IF_ERROR(At({workload.file, properties->policy_line},
                          CheckReservation(properties->policy->reservation)));
  }
  if (!workload.realtime_limit) return absl::OkStatus();
  const absl::Status valid = CheckRealtimeLimit(*workload.realtime_limit);
  return valid.ok() ? valid : At({workload.file}, BadInput("realtime_limit: ", valid.message()));
}

void AddWithAncestors(std::string_view path, std::set<std::string>& paths) {
  while (paths.emplace(path).second && path != kRootCgroup) path = ParentOfCgroup(path);
}

std::vector<CgroupUse> CgroupUses(const Workload& workload) {
  std::vector<CgroupUse> uses;
  const auto add = [&](const Properties& properties, int line) {
    if (properties.cgroup) uses.push_back({*properties.cgroup, line});
  };
  for (const TaskSpec& spec : workload.tasks) {
    add(spec.properties, spec.line);
    if (workload.changes.empty()) continue;  // a trace has very many steps to look through
    for (const Step& step : spec.steps) {
      if (step.action == Action::kChange) add(workload.changes[step.object], step.line);
    }
  }
  for (const WhatIf& what_if : workload.what_ifs) add(what_if.forced, 0);
  return uses;
}

}  // namespace plugsched
