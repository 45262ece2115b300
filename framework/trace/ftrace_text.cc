#include "framework/trace/ftrace_text.h"

#include <algorithm>
#include <string>
#include <utility>

#include "framework/model/linux_version.h"
#include "framework/model/machine.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/trace/event_fields.h"
#include "framework/trace/event_line.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

constexpr std::string_view kDumpBegins = "Dumping ftrace buffer";

// The word of this line that would be the kernel's release, if the line is one that gives it.
std::string_view KernelReleaseIn(std::string_view line) {
  // These come from perf's header, the latency format's header, and the log of a boot.
  for (const char* key : {"# os release : ", " latency trace v1.1.5 on ", "Linux version "}) {
    if (Contains(line, key)) return After(key, line).TakeWord();
  }
  if (Scanner uname(line); uname.Take("Linux ")) {
    uname.TakeWord();
    return uname.SkipBlanks().TakeWord();
  }
  // An oops has a line such as "CPU: 1 PID: 7 Comm: sh Not tainted 6.1.0 #1".
  if (!Contains(line, " Comm: ") || !Contains(line, "ainted")) return "";
  return Scanner(line.substr(0, line.rfind(" #"))).TakeLastWord();
}

// The state of one call of ScanFtraceText.
class FtraceScan {
 public:
  FtraceScan(TraceLines& lines, bool html, EventSequence& events)
      : lines_(lines), html_(html), events_(events), notes_(events.notes()) {}

  absl::Status Run() {
    while (const std::optional<std::string_view> raw = lines_.Next(events_.has_events())) {
      Scanner line(*raw);
      line.SkipBlanks().SkipLastBlanks();
      // A task's name may begin with "#" too, but an event's line is indented.
      const bool comment = raw->starts_with("# ") || raw->starts_with("##");
      if (!html_ || IsInTraceBlock(line)) PS_RETURN_IF_ERROR(ReadLine(line.rest(), comment));
      if (!notes_.early_end.empty()) break;
    }
    return absl::OkStatus();
  }

 private:
  // Whether this line of a systrace HTML page is trace text. Old pages hold the text in a
  // JavaScript string, whose line endings this strips.
  bool IsInTraceBlock(Scanner& line) {
    if (line.TakeLast("\\")) line.TakeLast("\\n");
    if (line.rest().starts_with("</script")) in_block_ = false;
    if (line.rest().starts_with("# tracer") || line.rest().ends_with("# tracer: nop"))
      in_block_ = true;
    return in_block_;
  }

  absl::Status ReadLine(std::string_view text, bool comment) {
    switch (comment ? LineKind::kUnrelated : ParseEventLine(text, line_)) {
      case LineKind::kEvent: AddEvent(); break;
      case LineKind::kCounterClock:
        if (!events_.has_events()) {
          return lines_.ErrorHere(
              "this time has no unit; record with the trace clock \"mono\" or \"local\"");
        }
        [[fallthrough]];
      case LineKind::kDamaged: lines_.CountDamagedEvent(); break;
      case LineKind::kUnrelated: ReadOtherLine(text); break;
    }
    return absl::OkStatus();
  }

  void AddEvent() {
    KernelEvent& event = line_.event;
    if (!lines_.was_ended()) {
      // The line is incomplete, so its last number may have lost digits.
      event.second.priority = std::nullopt;
      if (event.kind != KernelEvent::Kind::kSwitch) event.task.priority = std::nullopt;
    }
    notes_.old_kernel = notes_.old_kernel || line_.old_kernel;
    if (!events_.Add(event)) lines_.CountDamage();
  }

  void ReadOtherLine(std::string_view line) {
    const bool any_event = events_.has_events();
    if (!line.starts_with(kRecorderComment)) {
      ReadMachine(line);
    } else if (!ReadRecorderComment(line, notes_.machine, notes_.recorder)) {
      lines_.CountDamage();
    }
    if (!any_event || in_log_) ReadLogLine(line);
    ReadLoss(line);
    const bool cut = !lines_.was_ended() && any_event && !line.empty() && !html_ && !in_log_ &&
                     !Contains(line, ": ") && !line.starts_with('#');
    if (!any_event && !line.starts_with('#') && Contains(line, "sched_switch:")) {
      lines_.CountDamagedEvent();
    } else if (cut || line.find('\0') != std::string_view::npos) {
      lines_.CountDamage();
    }
  }

  void ReadMachine(std::string_view line) {
    int cpus = 0;
    if (Scanner start(line); start.Take("cpus=") && start.TakeNumber(cpus)) {
      notes_.configured_cpus = std::clamp(cpus, 0, kMaxCpus);
    } else if (line.starts_with('#') && (After("#P:", line).TakeNumber(cpus) ||
                                         After("nrcpus online : ", line).TakeNumber(cpus))) {
      notes_.machine.cpus = std::clamp(cpus, 0, kMaxCpus);
    }
    // After its dump, a log may go on with the boot of another kernel.
    if (events_.has_events() && (!in_log_ || !notes_.machine.kernel.empty())) return;
    if (std::string release(KernelReleaseIn(line)); LinuxVersionOf(release))
      notes_.machine.kernel = std::move(release);
  }

  void ReadLogLine(std::string_view line) {
    if (Contains(line, kDumpBegins)) {
      in_log_ = true;
      if (events_.has_events())
        notes_.early_end = absl::StrCat("a second console dump begins at line ", lines_.number());
    }
    if (uint32_t count = 0; in_log_ && line.ends_with(" printk messages dropped **") &&
                            After("** ", line).TakeNumber(count)) {
      notes_.lost_events += count;
    }
  }

  void ReadLoss(std::string_view line) {
    uint32_t count = 1;
    Cpu cpu = kNoCpu;
    if (line.ends_with(" EVENTS]") || line.ends_with("EVENTS DROPPED]")) {
      Scanner marker = After("CPU:", line);
      if (!marker.TakeNumber(cpu) || !marker.Take(" [")) return;
      marker.Take("LOST ");
      marker.TakeNumber(count);
    } else if (After("PERF_RECORD_LOST lost ", line).TakeNumber(count)) {
      After(" [", line).TakeNumber(cpu);
    } else {
      Scanner entries = After("# entries-in-buffer/entries-written: ", line);
      // The latency format's header is "# latency: 0 us, #KEPT/WRITTEN, CPU#0 ...".
      if (line.starts_with("# latency: ")) entries = After(", #", line);
      uint32_t kept = 0;
      if (!entries.TakeNumber(kept) || !entries.Take("/") || !entries.TakeNumber(count) ||
          count < kept)
        return;
      count -= kept;
    }
    notes_.lost_events += count;
    if (CpuOrNone(cpu) != kNoCpu) events_.AddLoss(cpu);
  }

  TraceLines& lines_;
  const bool html_;
  EventSequence& events_;
  TraceNotes& notes_;
  EventLine line_;
  bool in_block_ = false;
  bool in_log_ = false;  // a console dump has begun
};

}  // namespace

bool IsHtml(std::string_view head) {
  const std::string start = Lowercase(Trimmed(head.substr(0, 256)));
  return start.starts_with("<!doctype") || start.starts_with("<html") ||
         start.starts_with("<!--") || start.starts_with("<script");
}

bool IsKernelLogLine(std::string_view line) {
  const std::string_view start = line.substr(0, line.find_first_of("\"'=#"));
  if (Contains(start, " kernel: ") || Contains(start, "Linux version ") ||
      Contains(start, kDumpBegins))
    return true;
  // dmesg prints "[   12.345678] text", perhaps after a log level such as "<6>".
  Scanner stamp = After("[", start.substr(0, start.find("] ")));
  int64_t number = 0;
  return Contains(start, "] ") && stamp.SkipBlanks().TakeNumber(number) && stamp.Take(".") &&
         stamp.rest().size() >= std::string_view("345678").size() && stamp.TakeNumber(number);
}

absl::Status ScanFtraceText(TraceLines& lines, bool html, EventSequence& events) {
  return FtraceScan(lines, html, events).Run();
}

}  // namespace plugsched
