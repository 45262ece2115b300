#include "framework/model/event.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

std::string Happening(const Event& event, const std::string& other) {
  const std::string by_other = event.other == TaskId::kNone ? "" : " by " + other;
  switch (event.kind) {
    case EventKind::kCreated: return "is created" + by_other;
    case EventKind::kRunnable: return "is made runnable" + by_other;
    case EventKind::kDispatched: return "runs";
    case EventKind::kPreempted: return "is preempted";
    case EventKind::kResumed: return "runs on";
    case EventKind::kBlocked: return "blocks";
    case EventKind::kYielded: return "yields";
    case EventKind::kExec: return "calls exec";
    case EventKind::kExited: return "exits";
    case EventKind::kReniced: return absl::StrCat("goes to nice ", event.value);
    case EventKind::kPolicyChanged:
      return "goes to policy " + std::string(PolicyName(static_cast<ps_policy>(event.value)));
    case EventKind::kAffinityChanged: return "is allowed " + Counted(event.value, "CPU");
    case EventKind::kLent:
      return event.other == TaskId::kNone ? "stops lending" : "lends its priority to " + other;
    case EventKind::kLockAwaited: return "waits for a lock held" + by_other;
    case EventKind::kLockPassed: return "gets the lock";
    case EventKind::kRenamed: return "gets this name";
    case EventKind::kCgroupChanged: return "moves to another cgroup";
    case EventKind::kThrottled: return "is throttled";
    case EventKind::kUnthrottled: return "is no longer throttled";
    case EventKind::kExplained: return "is explained";
  }
  return "";
}

}  // namespace

std::string Describe(const Event& event, std::string_view task, std::string_view other) {
  return absl::StrFormat("%14s  CPU %-3d %s %s", FormatDuration(event.time), event.cpu,
                         Printable(task), Happening(event, Printable(other)));
}

}  // namespace plugsched
