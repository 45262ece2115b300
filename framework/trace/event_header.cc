// These are the three forms of header:
//
//   ftrace     cc1-10147 (  10140) [000] d..2.  1338.949337:
//   trace-cmd  cc1-10147   0d..2.  1338.949337113:
//   perf       cc1 10140/10147 [000]  1338.949337: sched:
//
// The process id (10140) may be absent, and so may ftrace's flags (d..2.).
#include "framework/trace/event_header.h"

#include "framework/model/machine.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;

constexpr size_t kNanosecondDigits = 9;
constexpr int64_t kLatestSecond = 9'000'000'000;

LineKind TakeTime(Scanner& header, Time& time) {
  int64_t fraction = 0;
  int64_t seconds = 0;
  size_t digits = header.TakeLastNumber(fraction);
  if (digits == 0) return LineKind::kDamaged;
  if (!header.TakeLast(".") && !header.TakeLast(",")) return LineKind::kCounterClock;
  if (digits > kNanosecondDigits || header.TakeLastNumber(seconds) == 0 ||
      seconds > kLatestSecond) {
    return LineKind::kDamaged;
  }
  for (; digits < kNanosecondDigits; ++digits) fraction *= 10;
  time = std::chrono::seconds(seconds) + Duration(fraction);
  return LineKind::kEvent;
}

// The context is the third flag, or the fourth where PREEMPT_RT adds one. No other flag in those
// places uses these letters.
Context ContextIn(std::string_view flags) {
  for (const char flag : flags.substr(2, 2)) {
    if (flag == 's') return Context::kSoftInterrupt;
    if (flag == 'h' || flag == 'H' || flag == 'z' || flag == 'Z') return Context::kHardInterrupt;
  }
  return Context::kTask;
}

bool TakeCpuAndFlags(Scanner& header, EventLine& line) {
  constexpr size_t kMinFlags = 4;
  constexpr size_t kMaxFlags = 8;
  KernelEvent& event = line.event;
  bool joined = false;
  event.context = Context::kUnknown;
  if (!header.SkipLastBlanks().rest().ends_with(']')) {
    Scanner word(header.TakeLastWord());
    joined = word.TakeNumber(event.cpu);
    const std::string_view flags = word.rest();
    if (flags.size() < kMinFlags - 1 || flags.size() > kMaxFlags) return false;
    event.context = ContextIn(flags);
    line.old_kernel = !joined && flags.size() == kMinFlags;
  }
  const bool has_cpu = joined || (header.SkipLastBlanks().TakeLast("]") &&
                                  header.TakeLastNumber(event.cpu) > 0 && header.TakeLast("["));
  return has_cpu && event.cpu >= 0 && event.cpu < kMaxCpus;
}

bool TakeThread(Scanner& header, bool from_perf, KernelEvent& event) {
  event.process = kUnknownTid;
  if (header.SkipLastBlanks().TakeLast(")")) {
    header.TakeLastNumber(event.process);
    while (header.TakeLast("-")) {
    }
    if (!header.SkipLastBlanks().TakeLast("(")) return false;
  }
  if (header.SkipLastBlanks().TakeLastNumber(event.current) == 0) return false;
  // perf gives -1 for a thread that is exiting.
  if (from_perf && header.TakeLast("-")) event.current = kUnknownTid;
  if (header.TakeLast("/")) header.TakeLastNumber(event.process);
  return true;
}

}  // namespace

LineKind ParseEventHeader(std::string_view text, EventLine& line) {
  Scanner header(text);
  const bool from_perf = header.TakeLast("sched:");
  if (int64_t period = 0; from_perf) header.SkipLastBlanks().TakeLastNumber(period);
  if (!header.SkipLastBlanks().TakeLast(":")) return LineKind::kUnrelated;
  const LineKind time = TakeTime(header, line.event.time);
  if (time == LineKind::kDamaged || !TakeCpuAndFlags(header, line) ||
      !TakeThread(header, from_perf, line.event)) {
    return LineKind::kDamaged;
  }
  // A task's name is too short to hold a header. If the "name" has one, then this event is only
  // quoted in the text of another event.
  constexpr size_t kShortestHeader = 24;
  const std::string_view name = header.SkipBlanks().rest();
  const bool quoted = name.size() > kShortestHeader && name.find("] ") != std::string_view::npos;
  return quoted ? LineKind::kUnrelated : time;
}

}  // namespace plugsched
