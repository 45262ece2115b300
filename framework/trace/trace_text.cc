#include "framework/trace/trace_text.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/json_member.h"
#include "framework/trace/event_line.h"
#include "framework/trace/foreign_formats.h"
#include "framework/trace/ftrace_text.h"
#include "framework/trace/ktr_text.h"
#include "framework/trace/lttng_text.h"
#include "framework/trace/perfetto.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

enum class TraceFormat : uint8_t {
  kNone,
  kFtrace,
  kSystrace,
  kChromeJson,
  kPerfetto,
  kLttng,
  kKtr
};

// Chrome JSON is an object with one of two keys, or a bare array of events, which have phases.
bool IsChromeJson(TextStream& text) {
  constexpr size_t kMaxBytesBeforeKey = size_t{1} << 20;
  const std::string start = Trimmed(text.Peek(256));
  if (!start.starts_with('{') && !start.starts_with('[')) return false;
  const std::string_view head = text.Peek(kMaxBytesBeforeKey);
  const auto has_key = [&](const char* key) { return After(key, head).SkipBlanks().Take(":"); };
  if (start.starts_with('{')) return has_key("\"traceEvents\"") || has_key("\"systemTraceEvents\"");
  return Trimmed(start.substr(1)).starts_with('{') && has_key("\"ph\"");
}

// trace-cmd's preamble is the only one that could be taken for TOML.
bool IsTraceCmdPreamble(const std::string& line) {
  return line.starts_with("cpus=") || line.starts_with("version = ");
}

// The first line that belongs to some format decides, unless a line of TOML comes before it.
TraceFormat FormatOfLines(const std::vector<std::string>& lines) {
  EventLine parsed;
  bool is_first = true;
  for (const std::string& line : lines) {
    const std::string start = Trimmed(line);
    if (start.starts_with('#')) continue;
    // The comments of an rt-app file may quote anything.
    if (std::exchange(is_first, false) &&
        (start.starts_with('{') || start.starts_with("/*") || start.starts_with("//")) &&
        ParseEventLine(line, parsed) == LineKind::kUnrelated)
      return TraceFormat::kNone;
    if (IsLttngLine(line)) return TraceFormat::kLttng;
    if (IsKtrLine(line)) return TraceFormat::kKtr;
    if (ParseEventLine(line, parsed) != LineKind::kUnrelated || IsKernelLogLine(line))
      return TraceFormat::kFtrace;
    if (!IsTraceCmdPreamble(line) && line.find(" = ") < line.find(": ")) return TraceFormat::kNone;
  }
  const bool only_preamble =
      std::ranges::any_of(lines,
                          [](const std::string& line) { return line.starts_with("cpus="); }) &&
      std::ranges::all_of(lines, [](const std::string& line) {
        return IsTraceCmdPreamble(line) || !Contains(line, "=");
      });
  return only_preamble ? TraceFormat::kFtrace : TraceFormat::kNone;
}

TraceFormat FormatOf(TextStream& text) {
  if (text.from_trace_tool()) return TraceFormat::kFtrace;
  if (BeginsAsPerfetto(text.Peek(kSignatureBytes))) return TraceFormat::kPerfetto;
  if (IsChromeJson(text)) return TraceFormat::kChromeJson;
  std::string plain;
  const std::string_view head = WithoutColour(text.Peek(kSignatureBytes), plain);
  if (IsHtml(head)) return TraceFormat::kSystrace;
  if (head.starts_with("# tracer:")) return TraceFormat::kFtrace;
  return FormatOfLines(
      absl::StrSplit(std::string(head), absl::ByAnyChar("\r\n"), absl::SkipWhitespace()));
}

// A trace can lose the recorder's comment, to grep for one, or have its outsiders renamed by hand.
// So if several tasks near its start have the recorder's name for outsiders, that is what they are.
bool SeemsToHideOutsiders(std::string_view head) {
  constexpr size_t kMinOutsiders = 3;
  std::string plain;
  std::set<Tid> outsiders;
  for (const absl::string_view text :
       absl::StrSplit(std::string(WithoutColour(head, plain)), absl::ByAnyChar("\r\n"))) {
    EventLine line;
    if (ParseEventLine({text.data(), text.size()}, line) != LineKind::kEvent) continue;
    for (const TracedTask* task : {&line.event.task, &line.event.second}) {
      if (task->name == kOutsiderName) outsiders.insert(task->tid);
    }
  }
  return outsiders.size() >= kMinOutsiders;
}

absl::Status ScanAs(TraceFormat format, TextStream& text, const std::string& file,
                    EventSequence& events) {
  TraceNotes& notes = events.notes();
  notes.recorder.hides_outsiders = SeemsToHideOutsiders(text.Peek(kSignatureBytes));
  TraceLines lines(text, file, notes);
  switch (format) {
    case TraceFormat::kPerfetto: ScanPerfetto(text, events); break;
    case TraceFormat::kLttng: PS_RETURN_IF_ERROR(ScanLttngText(lines, events)); break;
    case TraceFormat::kKtr: PS_RETURN_IF_ERROR(ScanKtrText(lines, events)); break;
    default: PS_RETURN_IF_ERROR(ScanFtraceText(lines, format == TraceFormat::kSystrace, events));
  }
  if (!text.fault().empty()) notes.early_end = text.fault();
  events.Finish();
  return absl::OkStatus();
}

// What to say of a trace with no context switches, where the advice for ftrace would not help.
const char* AdviceWithoutSwitches(TraceFormat format) {
  switch (format) {
    case TraceFormat::kChromeJson:
      return "this is a Chrome JSON trace with no scheduler events: it needs ftrace text with "
             "sched_switch in the string \"systemTraceEvents\". Record it with the category "
             "\"sched\", or give Perfetto's own file";
    case TraceFormat::kPerfetto:
      return "this is a Perfetto trace with no scheduler events. Record it with the data source "
             "linux.ftrace, and the events sched/sched_switch, sched/sched_waking and "
             "task/task_newtask";
    case TraceFormat::kLttng:
      return "this is LTTng text with no scheduler events. Record them with\n"
             "  lttng enable-event --kernel 'sched_*,irq_*,timer_hrtimer_expire_*'";
    case TraceFormat::kKtr:
      return "this is a FreeBSD KTR trace with no context switches. Set KTR_SCHED (0x20000000) in "
             "KTR_COMPILE and debug.ktr.mask, and print it with `ktrdump -ct`";
    default: return nullptr;
  }
}

}  // namespace

absl::StatusOr<TraceNotes> ScanTrace(TextStream& text, const std::string& file,
                                     const TraceListener& listener) {
  const TraceFormat format = FormatOf(text);
  const std::string head(text.Peek(kSignatureBytes));
  if (format == TraceFormat::kChromeJson)
    text = TextStream(JsonStringMember(text.TakeRest(), "systemTraceEvents"));
  EventSequence events(listener);
  PS_RETURN_IF_ERROR(ScanAs(format, text, file, events));
  const TraceNotes& notes = events.notes();
  if (events.has_switches()) return notes;

  if (format != TraceFormat::kChromeJson) PS_RETURN_IF_ERROR(RefuseForeignFormat(head, file));
  const char* advice = AdviceWithoutSwitches(format);
  if (advice == nullptr || notes.damaged_events > 0) return notes;
  return At({file}, BadInput(notes.early_end.empty() ? "" : notes.early_end + "; ", advice));
}

bool BeginsAsTrace(TextStream& text) { return FormatOf(text) != TraceFormat::kNone; }

}  // namespace plugsched
