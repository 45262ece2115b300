#include "framework/input/rt_app_settings.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"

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

// The value of the first of these keys that is present and above 0, or else 0. The keys without
// "dl-" are older spellings.
int64_t FirstGiven(const Node& node, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const Node* value = node.Find(key);
    const int64_t number = value != nullptr ? ParseInteger(value->text).value_or(0) : 0;
    if (number > 0) return std::min(number, kRtAppLargestInteger);
  }
  return 0;
}

int64_t PeriodOf(const Node& node) {
  return FirstGiven(node, {"dl-period", "period", "dl-runtime", "runtime", "exec"});
}

int64_t DeadlineOf(const Node& node) {
  const int64_t deadline = FirstGiven(node, {"dl-deadline", "deadline"});
  return deadline > 0 ? deadline : PeriodOf(node);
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

void RtAppSettings::NoteDeadline(const Node& node) { deadlines_.insert(DeadlineOf(node)); }

absl::StatusOr<Properties> RtAppSettings::ReadTask(const Node& task) {
  policy_ = default_policy_;
  return Read(task, true);
}

absl::StatusOr<Properties> RtAppSettings::Read(const Node& node, bool is_task) {
  Properties properties;
  PS_RETURN_IF_ERROR(node.GetWith("policy", policy_, PolicyIn));
  if (is_task || node.Find("policy") != nullptr || node.Find("priority") != nullptr ||
      (policy_ == "DEADLINE" && node.Find("dl-runtime") != nullptr)) {
    PS_RETURN_IF_ERROR(ReadPolicy(node, properties));
  }
  if (const Node* cpus = node.Find("cpus")) PS_RETURN_IF_ERROR(ReadCpus(*cpus, properties));
  if (policy_ == "OTHER" || policy_ == "BATCH") PS_RETURN_IF_ERROR(ReadSlice(node, properties));

  for (const char* key : {"util_min", "util_max", "nodes_membind", "taskgroup"}) {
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
  if (policy_ == "DEADLINE") {
    draft_.Warn("deadline", node,
                "SCHED_DEADLINE is not modelled; such tasks run as SCHED_FIFO, the shortest "
                "deadline first and with no budget");
    period_us_ = PeriodOf(node);
    const auto shorter =
        std::distance(deadlines_.upper_bound(0), deadlines_.upper_bound(DeadlineOf(node)));
    policy.realtime_priority = static_cast<int>(
        std::clamp<int64_t>(kTopRealtimePriority + 1 - shorter, 1, kTopRealtimePriority));
  } else {
    PS_RETURN_IF_ERROR(node.Get("priority", policy.realtime_priority, 1, kTopRealtimePriority));
  }
  properties.policy = policy;
  return absl::OkStatus();
}

void RtAppSettings::ApplyDeadlineYields(const RtAppTask& task, std::vector<Step>& steps) {
  if (policy_ != "DEADLINE" || period_us_ == 0) return;
  for (Step& step : steps) {
    if (step.action != Action::kYield) continue;
    step = TimedStep(Action::kPeriod, std::chrono::microseconds(period_us_), step.line,
                     draft_.timers.FindOrAdd(task.PrivateTimer("deadline")));
  }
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
