#include "framework/report/ftrace_writer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/report/step_text.h"

namespace plugsched {
namespace {

using Kind = KernelEvent::Kind;

// A task's name may contain a newline, which would break the format.
std::string OnOneLine(std::string name) {
  std::ranges::replace_if(name, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return name;
}

std::string TaskFields(const char* prefix, const TracedTask& task) {
  return absl::StrCat(prefix, "comm=", OnOneLine(task.name), " ", prefix, "pid=", task.tid, " ",
                      prefix, "prio=", task.priority.value_or(kKernelNiceZero));
}

std::string_view EventName(Kind kind) {
  switch (kind) {
    case Kind::kOther: return "other";
    case Kind::kReturn: return "wait_end";
    case Kind::kYield: return "sys_enter_sched_yield";
    case Kind::kKill: return "task_kill";
    default: return kKernelEventNames[static_cast<size_t>(kind)];
  }
}

std::string WaitFields(const WaitOutcome& wait) {
  constexpr std::array<const char*, 3> kCalls{"unknown", "sleep", "wait"};  // as in the enum
  std::string fields = absl::StrCat("kind=", kCalls[static_cast<size_t>(wait.call)],
                                    " timed_out=", wait.timed_out ? 1 : 0);
  if (wait.timeout) absl::StrAppend(&fields, " timeout_ns=", wait.timeout->count());
  if (!wait.name.empty()) absl::StrAppend(&fields, " call=", OnOneLine(wait.name));
  return fields;
}

// A blank would end the field, and a reader looks for "#P:" in every comment.
std::string PathWord(const std::string& path) {
  return absl::StrReplaceAll(absl::CEscape(path), {{" ", "\\040"}, {"#", "\\043"}});
}

}  // namespace

FtraceWriter::FtraceWriter(const TracedMachine& machine, TextSink sink) : sink_(std::move(sink)) {
  std::string remark = "# plugsched: format=1";
  if (!machine.kernel.empty()) absl::StrAppend(&remark, " kernel=", OnOneLine(machine.kernel));
  if (machine.hz) absl::StrAppend(&remark, " hz=", *machine.hz);
  if (!machine.allowed.empty())
    absl::StrAppend(&remark, " allowed=", absl::StrJoin(machine.allowed, ","));
  sink_(absl::StrCat("# tracer: nop\n#\n", remark, "\n# #P:", machine.cpus, "\n#\n"));
}

void FtraceWriter::Write(const KernelEvent& event) {
  if (event.kind != Kind::kExec && event.task.tid != kUnknownTid)
    names_[event.task.tid] = event.task.name;
  if (event.kind == Kind::kSwitch) names_[event.second.tid] = event.second.name;
  AddHeader(event);
  absl::StrAppend(&line_, std::string(EventName(event.kind)), ": ");
  AddFields(event);
  sink_(line_ += '\n');
  if (event.state == KernelEvent::State::kDead) names_.erase(event.task.tid);
}

void FtraceWriter::WriteCounter(const KernelEvent& event, const char* label, int value) {
  names_[event.task.tid] = event.task.name;
  AddHeader(event);
  absl::StrAppend(&line_, "tracing_mark_write: C|", event.process, "|", label,
                  OnOneLine(event.task.name), "|", value, "\n");
  sink_(line_);
}

void FtraceWriter::WriteLoss(Cpu cpu, int64_t events) {
  sink_(absl::StrCat("CPU:", cpu, " [LOST ", events, " EVENTS]\n"));
}

void FtraceWriter::WriteFacts(const RecordingFacts& facts) {
  line_ = absl::StrCat("# plugsched-recording: tasks=", facts.all_tasks ? "all" : "chosen");
  if (!facts.missing.empty())
    absl::StrAppend(&line_, " missing=", absl::StrJoin(facts.missing, ","));
  if (facts.realtime_limit) {
    absl::StrAppend(&line_, " rt_runtime_ns=", facts.realtime_limit->quota.count(),
                    " rt_period_ns=", facts.realtime_limit->period.count());
  }
  if (facts.changed_cgroups > 0)
    absl::StrAppend(&line_, " changed_cgroups=", facts.changed_cgroups);
  if (facts.brief_switches > 0) absl::StrAppend(&line_, " brief_switches=", facts.brief_switches);
  for (const CgroupSpec& cgroup : facts.cgroups) {
    absl::StrAppend(&line_, "\n# plugsched-cgroup: path=", PathWord(cgroup.path),
                    cgroup.idle ? " idle=1" : absl::StrCat(" weight=", cgroup.weight));
    if (!cgroup.max) continue;
    absl::StrAppend(&line_, " quota_ns=", cgroup.max->quota.count(),
                    " period_ns=", cgroup.max->period.count(), " burst_ns=", cgroup.burst.count());
  }
  sink_(line_ += '\n');
}

void FtraceWriter::WriteSettings(const SettingsNote& note) {
  const auto& [policy, cpus, cgroup] = note.settings;
  line_ =
      absl::StrCat("# plugsched-task: pid=", note.tid, " time_ns=", note.time.count(),
                   " run_ns=", note.run.count(), " policy=", std::string(PolicyName(policy.kind)));
  if (policy.realtime()) absl::StrAppend(&line_, " priority=", policy.realtime_priority);
  if (policy.deadline()) {
    const auto [runtime, deadline, period] = policy.reservation;
    absl::StrAppend(&line_, " runtime_ns=", runtime.count(), " deadline_ns=", deadline.count(),
                    " period_ns=", period.count());
  }
  absl::StrAppend(&line_, " cpus=", CpuListText(cpus));
  if (!cgroup.empty()) absl::StrAppend(&line_, " cgroup=", PathWord(cgroup));
  sink_(line_ += '\n');
}

void FtraceWriter::AddHeader(const KernelEvent& event) {
  constexpr std::string_view kContexts = "..sh";  // in the order of the enum
  const auto known = names_.find(event.current);
  std::string name = known != names_.end() ? OnOneLine(known->second) : "<...>";
  if (event.current == kIdleTid) name = "<idle>";
  if (name.starts_with('#')) name.front() = '_';
  line_ = absl::StrFormat("%16s-%-7d (%7s) [%03d] d.%c2. %5d.%09d: ", name, event.current,
                          event.process == kUnknownTid ? "-------" : absl::StrCat(event.process),
                          event.cpu, kContexts[static_cast<size_t>(event.context)],
                          event.time.count() / std::nano::den, event.time.count() % std::nano::den);
}

void FtraceWriter::AddFields(const KernelEvent& event) {
  constexpr std::string_view kStates = "RRSDX";  // in the order of the enum
  const TracedTask& task = event.task;
  switch (event.kind) {
    case Kind::kSwitch:
      absl::StrAppendFormat(&line_, "%s prev_state=%c ==> %s", TaskFields("prev_", task),
                            kStates[static_cast<size_t>(event.state)],
                            TaskFields("next_", event.second));
      break;
    case Kind::kFork:
      absl::StrAppend(&line_, "comm=", OnOneLine(task.name), " pid=", task.tid,
                      " child_comm=", OnOneLine(event.second.name),
                      " child_pid=", event.second.tid);
      break;
    case Kind::kExec:
      absl::StrAppend(&line_, "filename=", OnOneLine(task.name), " pid=", task.tid,
                      " old_pid=", event.second.tid);
      break;
    case Kind::kExit: line_ += TaskFields("", task); break;
    case Kind::kMigrate:
      absl::StrAppend(&line_, TaskFields("", task), " dest_cpu=", event.target);
      break;
    case Kind::kReturn: line_ += WaitFields(event.wait); break;
    case Kind::kKill:
      absl::StrAppend(&line_, "comm=", OnOneLine(task.name), " pid=", task.tid);
      break;
    case Kind::kYield:
    case Kind::kOther: absl::StrAppend(&line_, "pid=", event.current); break;
    default:
      absl::StrAppendFormat(&line_, "%s target_cpu=%03d", TaskFields("", task), event.target);
  }
}

}  // namespace plugsched
