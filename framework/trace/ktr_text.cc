#include "framework/trace/ktr_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/trace/event_fields.h"
#include "framework/trace/ktr_clock.h"
#include "framework/trace/ktr_events.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

constexpr std::string_view kKtrMark = "KTRGRAPH group:\"";
constexpr size_t kMaxKtrRecords = 8'000'000;
constexpr int kFreeBsdHz = 1000;
constexpr double kNanosecondsPerSecond = 1e9;

bool IsKtrHeading(std::string_view line) {
  return Scanner(line).SkipBlanks().TakeWord() == "index" &&
         Scanner(line).SkipLastBlanks().TakeLastWord() == "trace";
}

// The text from `key` up to the next quote. Strings have no escapes.
std::string_view StringAfter(std::string_view key, std::string_view text) {
  const std::string_view rest = After(key, text).rest();
  return rest.substr(0, rest.find('"'));
}

// Consumes the end of "NAME tid N".
Tid TakeKtrTid(Scanner& id) {
  Tid tid = kUnknownTid;
  return id.TakeLastNumber(tid) > 0 && tid != kIdleTid && id.TakeLast(" tid ") ? tid : kUnknownTid;
}

std::optional<KtrRecord::Kind> KindOfState(std::string_view state) {
  using enum KtrRecord::Kind;
  constexpr std::array<std::pair<std::string_view, KtrRecord::Kind>, 13> kStates{
      {{"running", kRunning},
       {"yielding", kYielding},
       {"sleep", kSleep},
       {"blocked", kSleep},
       {"iwait", kSleep},
       {"suspended", kSleep},
       {"swapped", kSleep},
       {"idle", kIdle},
       {"exit", kExit},
       {"proc exit", kExit},
       {"thread exit", kExit},
       {"runq add", kQueued},
       {"runq rem", kDequeued}}};
  for (const auto& [name, kind] : kStates) {
    if (name == state) return kind;
  }
  return std::nullopt;
}

KtrRecord::Cause CauseOfSleep(std::string_view state, std::string_view wait_message) {
  using enum KtrRecord::Cause;
  if (state == "iwait") return kInterrupt;
  if (state == "blocked") return kLock;
  if (state != "sleep") return kUnknown;
  if (wait_message == "nanslp") return kTimer;
  if (wait_message == "wait") return kChild;
  if (wait_message == "piperd" || wait_message == "pipewr" || wait_message == "pipdwt")
    return kPipe;
  return wait_message == "biord" || wait_message == "biowr" ? kDisk : kUnknown;
}

// DTrace calls a thread "COMMAND/NAME", and most threads are named after their command.
std::string_view WithoutRepeatedName(std::string_view name) {
  const size_t slash = name.find('/');
  const std::string_view command = name.substr(0, slash);
  return slash != std::string_view::npos && name.substr(slash + 1) == command ? command : name;
}

// The state of one call of ScanKtrText.
class KtrScan {
 public:
  KtrScan(TraceLines& lines, EventSequence& events)
      : lines_(lines), events_(events), notes_(events.notes()) {}

  absl::Status Run() {
    while (const std::optional<std::string_view> line = lines_.Next(!records_.empty())) {
      if (line->starts_with('#') || !Contains(*line, "KTRGRAPH")) {
        PS_RETURN_IF_ERROR(ReadOtherLine(*line));
      } else if (!ReadRecord(*line)) {
        lines_.CountDamagedEvent();
      }
      if (records_.size() > kMaxKtrRecords) {
        return lines_.ErrorHere(absl::StrCat("this FreeBSD trace is over the limit of ",
                                             kMaxKtrRecords,
                                             " records; keep only its first lines"));
      }
    }
    // DTrace's raw output is the only form with two columns: the CPU and the time.
    if (columns_ < (FromDtrace() ? 2 : 3)) return lines_.ErrorInFile(kNeedsColumns);
    notes_.misplaced_events += MendStrayTimes(records_);
    if (!SortKtrRecords(records_) && !FromDtrace()) {
      return lines_.ErrorInFile(
          "the times in this FreeBSD trace are in no order; print it with `ktrdump -ct`, without "
          "-r");
    }
    ConvertTimes();
    DescribeKernel();
    TranslateKtrRecords(records_, names_, events_);
    return absl::OkStatus();
  }

 private:
  static constexpr const char* kNeedsColumns =
      "this FreeBSD trace lacks the CPU or the time of its records; print it with `ktrdump -ct`";

  // The user may add the output of sysctl to the file.
  absl::Status ReadOtherLine(std::string_view line) {
    if (IsKtrHeading(line)) {
      has_heading_ = true;
      if (!Contains(line, " cpu ") || !Contains(line, " timestamp "))
        return lines_.ErrorHere(kNeedsColumns);
    }
    if (int64_t rate = 0; After("machdep.tsc_freq: ", line).TakeNumber(rate) && rate > 0)
      stated_rate_ = static_cast<double>(rate);
    if (int cpus = 0; After("hw.ncpu: ", line).TakeNumber(cpus))
      notes_.machine.cpus = std::clamp(cpus, 0, kMaxCpus);
    if (Contains(line, "kern.sched.name: ULE")) notes_.scheduler = "ule";
    if (Contains(line, "kern.sched.name: 4BSD")) notes_.scheduler = "4bsd";
    return absl::OkStatus();
  }

  // Returns false if the line is damaged.
  bool ReadRecord(std::string_view line) {
    const size_t attributes = line.rfind(", attributes: ");
    if (attributes == std::string_view::npos) return false;
    const std::string_view start = line.substr(0, attributes);
    const std::string_view group = StringAfter(kKtrMark, start);
    if (group == "load") {
      notes_.scheduler = Contains(start, "id:\"global load\"") ? "4bsd" : "ule";
    }
    if (group != "thread") return !group.empty();

    const size_t state_at = start.rfind("\", state:\"");
    const bool is_state = state_at != std::string_view::npos;
    const size_t id_end = is_state ? state_at : start.rfind("\", point:\"");
    if (id_end == std::string_view::npos) return Contains(start, "\", counter:");
    const std::string_view value = StringAfter(":\"", start.substr(id_end));
    if (value == "proc exit" || value == "thread exit" || value == "prio") has_ule_words_ = true;
    if (value == "exit" || value == "priority change") has_4bsd_words_ = true;
    std::optional<KtrRecord::Kind> kind = is_state ? KindOfState(value) : std::nullopt;
    if (value == "statclock") kind = KtrRecord::Kind::kStatTick;
    if (!kind) return true;

    const std::string_view details = line.substr(attributes);
    Scanner id = After(", id:\"", start.substr(0, id_end));
    Scanner linked(StringAfter("linkedto:\"", details));
    KtrRecord record{.tid = TakeKtrTid(id), .linked = TakeKtrTid(linked), .kind = *kind};
    if (record.tid == kUnknownTid || !ReadColumns(Scanner(line), record)) return false;
    record.name = names_.IdOf(WithoutRepeatedName(id.rest()));
    record.cause = CauseOfSleep(value, StringAfter("wmesg:\"", details));
    names_have_commands_ = names_have_commands_ && Contains(id.rest(), "/");
    if (*kind == KtrRecord::Kind::kStatTick && lines_.was_ended())
      After("stathz:", details).TakeNumber(stathz_);
    records_.push_back(record);
    return true;
  }

  // The CPU and the time are the last two numbers. Before them there may be an index, and after
  // them a source file and a thread's address.
  bool ReadColumns(Scanner line, KtrRecord& record) {
    std::array<int64_t, 3> numbers{};
    size_t count = 0;
    while (count < numbers.size()) {
      Scanner word(line.SkipBlanks().TakeWord());
      if (!word.TakeNumber(numbers[count]) || !word.rest().empty()) break;
      ++count;
    }
    // The first record sets the form of the file.
    if (count == 0 || (!records_.empty() && count != columns_)) return false;
    columns_ = count;
    if (count == 1) return true;
    record.cpu = CpuOrNone(numbers[count - 2]);
    record.time = numbers[count - 1];
    return record.cpu != kNoCpu && record.time >= 0;
  }

  bool FromDtrace() const { return !has_heading_ && names_have_commands_; }

  double ClockRate() {
    if (FromDtrace()) return kNanosecondsPerSecond;
    if (stated_rate_) return *stated_rate_;
    const std::optional<double> measured = CyclesPerSecond(records_, stathz_);
    if (measured) {
      notes_.caveats.push_back({"clock_measured", 1,
                                absl::StrFormat("times converted from cycles at %.4g GHz, which is "
                                                "measured from the stat clock's ticks",
                                                *measured / kNanosecondsPerSecond)});
    } else {
      notes_.doubts.push_back({"clock_unknown", 1, "the rate of the trace's clock is not known"});
      notes_.caveats.push_back(
          {"clock_unknown", 1,
           "every time may be wrong by a large factor: this FreeBSD trace counts cycles at an "
           "unknown rate, taken to be 1 GHz; add the output of `sysctl machdep.tsc_freq` to the "
           "file",
           true});
    }
    return measured.value_or(kNanosecondsPerSecond);
  }

  void ConvertTimes() {
    if (records_.empty()) return;
    const double scale = kNanosecondsPerSecond / ClockRate();
    const auto limit = static_cast<double>((2 * kLongestRun).count());
    const int64_t origin = records_.front().time;
    for (KtrRecord& record : records_)
      record.time =
          std::llround(std::min(static_cast<double>(record.time - origin) * scale, limit));
  }

  // schedgraph.d uses 4BSD's words under either scheduler.
  void DescribeKernel() {
    notes_.machine.hz = kFreeBsdHz;
    notes_.caveats.push_back(
        {"no_priorities", 1,
         "a FreeBSD trace shows no nice values or policies, so every thread is "
         "replayed at nice 0"});
    if (!notes_.scheduler.empty()) return;
    const bool is_4bsd = has_4bsd_words_ && !FromDtrace();
    notes_.scheduler = is_4bsd ? "4bsd" : "ule";
    if (!is_4bsd && !has_ule_words_)
      notes_.caveats.push_back({"kernel_guessed", 1, "the kernel's scheduler assumed to be ULE"});
  }

  TraceLines& lines_;
  EventSequence& events_;
  TraceNotes& notes_;
  NameTable names_;
  std::vector<KtrRecord> records_;
  size_t columns_ = 3;  // the count of numbers with which a record begins
  bool has_heading_ = false;
  bool names_have_commands_ = true;
  bool has_ule_words_ = false;
  bool has_4bsd_words_ = false;
  int stathz_ = 0;
  std::optional<double> stated_rate_;
};

}  // namespace

bool IsKtrLine(std::string_view line) { return Contains(line, kKtrMark) || IsKtrHeading(line); }

absl::Status ScanKtrText(TraceLines& lines, EventSequence& events) {
  return KtrScan(lines, events).Run();
}

}  // namespace plugsched
