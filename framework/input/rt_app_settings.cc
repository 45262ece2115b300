#include "framework/input/rt_app_settings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "framework/input/rt_app_legacy.h"
#include "framework/model/cgroup_rules.h"

namespace plugsched {
namespace {

constexpr int kDefaultRealtimePriority = 10;
constexpr int kWeakestLinuxNice = 19;

// "SCHED_FIFO" gives "FIFO".
absl::StatusOr<std::string> PolicyIn(const Node& node) {
  const std::vector<std::string> known{"SCHED_OTHER", "SCHED_BATCH", "SCHED_IDLE",
                                       "SCHED_FIFO",  "SCHED_RR",    "SCHED_DEADLINE"};
  PS_ASSIGN_OR_RETURN(const std::string text, node.String());
  const std::string name = absl::AsciiStrToUpper(Trimmed(text));
  if (std::ranges::count(known, name) == 0) return node.Error(Unknown("policy", text, known));
  return name.substr(name.find('_') + 1);
}

// The value of the first of these keys that is present and above 0, or else 0.
absl::StatusOr<Duration> FirstGiven(const Node& node, const std::vector<std::string>& keys) {
  Duration length{};
  for (const std::string& key : keys) {
    if (length == Duration(0)) PS_RETURN_IF_ERROR(node.GetWith(key, length, Microseconds));
  }
  return length;
}

// What a task or phase itself says, with 0 for each part that it leaves out. The keys without "dl-"
// are older spellings. In a phase, "runtime" is only an event.
absl::StatusOr<Reservation> WrittenReservation(const Node& node, bool is_task) {
  std::vector<std::string> runtime_keys{"dl-runtime"};
  if (is_task) runtime_keys.emplace_back("runtime");
  if (IsLegacyRtAppPhase(node)) runtime_keys.emplace_back("exec");
  Reservation written;
  PS_ASSIGN_OR_RETURN(written.runtime, FirstGiven(node, runtime_keys));
  PS_ASSIGN_OR_RETURN(written.deadline, FirstGiven(node, {"dl-deadline", "deadline"}));
  PS_ASSIGN_OR_RETURN(written.period, FirstGiven(node, {"dl-period", "period"}));
  return written;
}

}  // namespace

const std::vector<std::string>& RtAppSettings::Keys() {
  static const std::vector<std::string> kKeys{
      "policy", "priority", "cpus",     "dl-runtime", "dl-period",     "dl-deadline",
      "period", "deadline", "util_min", "util_max",   "nodes_membind", "taskgroup"};
  return kKeys;
}

absl::Status RtAppSettings::ReadDefaultPolicy(const Node& node) {
  PS_ASSIGN_OR_RETURN(default_policy_, PolicyIn(node));
  return absl::OkStatus();
}

int RtAppSettings::CpusNeeded() const {
  int needed = cpus_needed_;
  for (const CgroupSpec& cgroup : draft_.workload.cgroups) {
    if (!cgroup.cpus.empty()) needed = std::max(needed, std::ranges::max(cgroup.cpus) + 1);
  }
  return needed;
}

absl::StatusOr<Properties> RtAppSettings::ReadTask(const Node& task) {
  policy_ = default_policy_;
  reservation_.reset();
  return Read(task, true);
}

absl::StatusOr<Properties> RtAppSettings::Read(const Node& node, bool is_task) {
  Properties properties;
  PS_RETURN_IF_ERROR(node.GetWith("policy", policy_, PolicyIn));
  if (policy_ == "DEADLINE") {
    PS_RETURN_IF_ERROR(ReadReservation(node, is_task, properties));
  } else if (is_task || node.Find("policy") != nullptr || node.Find("priority") != nullptr) {
    PS_RETURN_IF_ERROR(ReadPolicy(node, properties));
  }
  if (const Node* cpus = node.Find("cpus")) PS_RETURN_IF_ERROR(ReadCpus(*cpus, properties));
  if (policy_ == "OTHER" || policy_ == "BATCH") PS_RETURN_IF_ERROR(ReadSlice(node, properties));
  PS_RETURN_IF_ERROR(node.GetWith("taskgroup", properties.cgroup,
                                  [&](const Node& group) { return task_groups_.Read(group); }));

  for (const char* key : {"util_min", "util_max", "nodes_membind"}) {
    const Node* ignored = node.Find(key);
    if (ignored != nullptr && !(ignored->Is(Node::Type::kString) && ignored->text.empty())) {
      draft_.Warn(key, *ignored, "\"", key, "\" is not modelled, and is ignored");
    }
  }
  return properties;
}

absl::Status RtAppSettings::ReadPolicy(const Node& node, Properties& properties) {
  if (policy_ == "OTHER" || policy_ == "BATCH") {
    properties.policy = Policy{policy_ == "OTHER" ? PS_POLICY_NORMAL : PS_POLICY_BATCH};
    properties.nice = 0;
    return node.Get("priority", properties.nice, kStrongestNice, kWeakestLinuxNice);
  }
  if (policy_ == "IDLE") {
    properties.policy = Policy{PS_POLICY_IDLE};
    return absl::OkStatus();
  }
  Policy policy{policy_ == "RR" ? PS_POLICY_ROUND_ROBIN : PS_POLICY_FIFO, kDefaultRealtimePriority};
  PS_RETURN_IF_ERROR(node.Get("priority", policy.realtime_priority, 1, kTopRealtimePriority));
  properties.policy = policy;
  return absl::OkStatus();
}

// As in rt-app, the period defaults to the runtime, and the deadline to the period. A phase that
// gives none of the three keeps the task's last reservation.
absl::Status RtAppSettings::ReadReservation(const Node& node, bool is_task,
                                            Properties& properties) {
  PS_ASSIGN_OR_RETURN(Reservation wanted, WrittenReservation(node, is_task));
  if (wanted == Reservation() && reservation_) {
    if (node.Find("policy") == nullptr) return absl::OkStatus();
    wanted = *reservation_;
  }
  if (wanted.runtime == Duration(0) && reservation_) wanted.runtime = reservation_->runtime;
  if (wanted.runtime == Duration(0)) {
    // The first phase may still give the reservation.
    if (is_task && node.Find("phases") != nullptr) return absl::OkStatus();
    draft_.Warn("deadline", node, Quoted(node.key),
                " has the policy SCHED_DEADLINE but no \"dl-runtime\", which Linux would refuse; ",
                "it runs as SCHED_FIFO at the top priority, with no budget");
    properties.policy = Policy{PS_POLICY_FIFO, kTopRealtimePriority};
    return absl::OkStatus();
  }
  if (wanted.period == Duration(0)) wanted.period = wanted.runtime;
  if (wanted.deadline == Duration(0)) wanted.deadline = wanted.period;
  const Node* runtime = node.Find("dl-runtime");
  properties.policy_line = runtime != nullptr ? runtime->line : node.line;
  if (const absl::Status valid = CheckReservation(wanted); !valid.ok()) {
    return At(
        draft_.OriginOf(properties.policy_line),
        BadInput(Quoted(node.key), ": ", valid.message(),
                 node.Find("dl-period") == nullptr ? " (dl-period defaults to dl-runtime)" : ""));
  }
  properties.policy = Policy{.kind = PS_POLICY_DEADLINE, .reservation = wanted};
  reservation_ = wanted;
  return absl::OkStatus();
}

absl::Status RtAppSettings::ReadCpus(const Node& list, Properties& properties) {
  if (!list.Is(Node::Type::kList)) return list.Expected("a list of CPUs, such as [0, 1]");
  std::vector<Cpu> cpus;
  for (const Node& cpu : list.children) {
    PS_ASSIGN_OR_RETURN(const int64_t number, cpu.Integer(0, kMaxCpus - 1));
    cpus_needed_ = std::max(cpus_needed_, cpus.emplace_back(static_cast<Cpu>(number)) + 1);
  }
  properties.cpus = cpus;
  properties.cpus_line = list.line;
  return absl::OkStatus();
}

// "runtime" sets the slice only in a task that has phases. Anywhere else it is an event, and its
// author meant only the event.
absl::Status RtAppSettings::ReadSlice(const Node& node, Properties& properties) const {
  const Node* slice = node.Find("dl-runtime");
  if (slice == nullptr && node.Find("phases") != nullptr) slice = node.Find("runtime");
  if (slice == nullptr) return absl::OkStatus();
  PS_ASSIGN_OR_RETURN(const Duration length, Microseconds(*slice));
  if (length > Duration(0)) {
    properties.attributes.push_back(
        {"slice", FormatDuration(length), draft_.OriginOf(slice->line)});
  }
  return absl::OkStatus();
}

}  // namespace plugsched
