#include "framework/report/ftrace_writer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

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
