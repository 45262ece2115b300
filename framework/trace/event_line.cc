#include "framework/trace/event_line.h"

#include <algorithm>

#include "framework/model/machine.h"
#include "framework/trace/call_line.h"
#include "framework/trace/event_fields.h"
#include "framework/trace/event_header.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

using Kind = KernelEvent::Kind;
using State = KernelEvent::State;

constexpr size_t kNotFound = std::string_view::npos;

Kind KindNamed(std::string_view word) {
  if (!word.ends_with(':')) return Kind::kOther;
  word.remove_suffix(1);
  return static_cast<Kind>(std::ranges::find(kKernelEventNames, word) - kKernelEventNames.begin());
}

State StateOf(std::string_view word) {
  if (int64_t bits = 0; Scanner(word).TakeNumber(bits)) return StateOfBits(bits);
  if (word.empty()) return State::kUnknown;
  if (word.front() == 'R') return State::kRunnable;
  if (word.find_first_of("XZx") != kNotFound) return State::kDead;
  return word.front() == 'D' ? State::kUninterruptible : State::kAsleep;
}

bool TakePriority(Scanner& fields, TracedTask& task) {
  int priority = 0;
  if (!fields.TakeNumber(priority)) return false;
  task.priority = priority;
  return true;
}

enum class From : uint8_t { kLeft, kRight };

// Consumes "NAME<id_key>TID<next_key>". The name may contain the keys, so `from` says whether to
// use the first or the last place where the whole pattern matches.
bool TakeTask(Scanner& fields, From from, std::string_view id_key, std::string_view next_key,
              TracedTask& task) {
  const std::string_view text = fields.rest();
  size_t at = from == From::kLeft ? text.find(id_key) : text.rfind(id_key);
  while (at != kNotFound) {
    Scanner after(text.substr(at + id_key.size()));
    if (after.TakeNumber(task.tid) && task.tid >= 0 && after.Take(next_key)) {
      task.name = text.substr(0, at);
      fields = after;
      return true;
    }
    at = from == From::kLeft ? text.find(id_key, at + 1) : text.substr(0, at).rfind(id_key);
  }
  return false;
}

bool TakeShortTask(Scanner& fields, TracedTask& task) {
  return TakeTask(fields, From::kRight, ":", " [", task) && TakePriority(fields, task) &&
         fields.Take("]");
}

bool ParseLongSwitch(Scanner fields, KernelEvent& event) {
  if (!TakeTask(fields, From::kLeft, " prev_pid=", " prev_prio=", event.task) ||
      !TakePriority(fields, event.task) || !fields.Take(" prev_state=")) {
    return false;
  }
  event.state = StateOf(fields.TakeWord());
  constexpr std::string_view kNext = " next_comm=";
  const size_t next = fields.rest().find(kNext);
  if (next == kNotFound) return false;
  fields = Scanner(fields.rest().substr(next + kNext.size()));
  return TakeTask(fields, From::kLeft, " next_pid=", " next_prio=", event.second) &&
         TakePriority(fields, event.second);
}

// Parses "A:1 [120] S ==> B:2 [120]", or the form of 2009, "task A:1 [120] (S) ==> B:2 [120]".
bool ParseShortSwitch(std::string_view text, EventLine& line) {
  constexpr std::string_view kArrow = " ==> ";
  for (size_t at = text.find(kArrow); at != kNotFound; at = text.find(kArrow, at + 1)) {
    Scanner left(text.substr(0, at));
    Scanner right(text.substr(at + kArrow.size()));
    const bool from_2009 = left.rest().ends_with(']') || left.rest().ends_with(')');
    if (from_2009) left.Take("task ");
    if (!TakeShortTask(left, line.event.task) || !TakeShortTask(right, line.event.second)) continue;
    left.SkipBlanks().Take("(");
    line.event.state = StateOf(left.TakeWord());
    line.old_kernel = line.old_kernel || from_2009;
    return true;
  }
  return false;
}

Cpu CpuAfter(std::string_view key, std::string_view text) {
  const size_t at = text.find(key);
  Cpu cpu = kNoCpu;
  if (at != kNotFound) Scanner(text.substr(at + key.size())).TakeNumber(cpu);
  return cpu >= 0 && cpu < kMaxCpus ? cpu : kNoCpu;
}

// Parses the fields of a wake-up, a migration or an exit.
bool ParseOneTask(Scanner fields, EventLine& line) {
  KernelEvent& event = line.event;
  Scanner long_form = fields;
  if (long_form.Take("comm=") && TakeTask(long_form, From::kRight, " pid=", " prio=", event.task)) {
    if (!TakePriority(long_form, event.task)) return false;
    fields = long_form;
    event.target =
        CpuAfter(event.kind == Kind::kMigrate ? "dest_cpu=" : "target_cpu=", fields.rest());
    line.old_kernel = line.old_kernel || fields.rest().starts_with(" success=");
  } else {
    if (fields.rest().find(" CPU:") == kNotFound) fields.Take("task ");
    if (!TakeShortTask(fields, event.task)) return false;
    event.target = CpuAfter("CPU:", fields.rest());
  }
  if (fields.Take(" success=0")) event.kind = Kind::kOther;
  return true;
}

bool ParseFork(Scanner fields, KernelEvent& event) {
  const bool long_form = fields.Take("comm=") || fields.Take("parent_comm=");
  return long_form &&
         (TakeTask(fields, From::kLeft, " pid=", " child_comm=", event.task) ||
          TakeTask(fields, From::kLeft, " parent_pid=", " child_comm=", event.task)) &&
         TakeTask(fields, From::kRight, " child_pid=", "", event.second);
}

bool ParseExec(Scanner fields, KernelEvent& event) {
  if (!fields.Take("filename=") ||
      !TakeTask(fields, From::kRight, " pid=", " old_pid=", event.task))
    return false;
  event.task.name = std::string(NameAfterExec(event.task.name));
  return fields.TakeNumber(event.second.tid) && event.second.tid >= 0;
}

bool ParseFields(Scanner fields, EventLine& line) {
  KernelEvent& event = line.event;
  event.task.priority = event.second.priority = std::nullopt;
  event.target = kNoCpu;
  switch (event.kind) {
    case Kind::kSwitch:
      return fields.Take("prev_comm=") ? ParseLongSwitch(fields, event)
                                       : ParseShortSwitch(fields.rest(), line);
    case Kind::kFork: return ParseFork(fields, event);
    case Kind::kExec: return ParseExec(fields, event);
    case Kind::kOther: return true;
    default: return ParseOneTask(fields, line);
  }
}

}  // namespace

LineKind ParseEventLine(std::string_view text, EventLine& line) {
  constexpr std::string_view kPrefix = "sched_";
  LineKind outcome = LineKind::kUnrelated;
  int tries = 4;  // the task's name in the header may look like an event's
  for (size_t at = text.find(kPrefix); at != kNotFound && tries-- > 0;
       at = text.find(kPrefix, at + 1)) {
    Scanner fields(text.substr(at));
    line.old_kernel = false;
    line.event.kind = KindNamed(fields.TakeWord());
    const LineKind header = ParseEventHeader(text.substr(0, at), line);
    if (header == LineKind::kEvent) {
      return ParseFields(fields.SkipBlanks(), line) ? LineKind::kEvent : LineKind::kDamaged;
    }
    if (line.event.kind != Kind::kOther && header != LineKind::kUnrelated) outcome = header;
  }
  return outcome == LineKind::kUnrelated ? ParseCallLine(text, line) : outcome;
}

}  // namespace plugsched
