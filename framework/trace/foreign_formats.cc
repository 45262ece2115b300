#include "framework/trace/foreign_formats.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/str_split.h"
#include "framework/model/text.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

// One way to recognise a format.
struct Signature {
  enum class Place : uint8_t {
    kStart,     // the file begins with `text`
    kName,      // the file's name ends with `text`
    kFolder,    // the "file" is a folder that has an entry called `text`
    kAnywhere,  // the head holds `text` and `more`
    kLine,      // one line that is not a comment holds `text` and `more`
  };

  Place place;
  std::string_view text;
  std::string_view more;
};

struct ForeignFormat {
  std::string name;
  std::string advice;
  std::vector<Signature> signatures;
};

std::vector<ForeignFormat> ForeignFormats() {
  using enum Signature::Place;
  const std::string summary =
      "It is made from a perf.data file; give that file, or the output of `perf script`";
  const std::string no_switches =
      absl::StrCat("It does not hold the kernel's context switches. ", kHowToRecord);
  const std::string other_system =
      absl::StrCat("Only traces of Linux and FreeBSD can be replayed. ", kHowToRecord);
  return {
      {"the output of `perf sched timehist`", summary, {{kLine, "wait time", "sch delay"}}},
      {"the output of `perf sched latency`", summary, {{kLine, "Runtime ms", "|"}}},
      {"the output of `perf sched map`", summary, {{kLine, " secs ", " => "}}},
      {"a trace in LTTng's binary format, CTF",
       "Turn its folder into text, and give that:\n  babeltrace2 FOLDER > trace.txt",
       {{kFolder, "metadata"},
        {kFolder, "kernel/metadata"},
        {kFolder, "ust/uid"},
        {kStart, "\xc1\x1f\xfc\xc1"},
        {kStart, "\xc1\xfc\x1f\xc1"},
        {kStart, "\x57\x1d\xd1\x75"},
        {kStart, "\x75\xd1\x1d\x57"},
        {kStart, "/* CTF 1"},
        {kStart, "\x1e{"}}},
      {"babeltrace's output with the names of all fields",
       "Run babeltrace again without --names",
       {{kLine, "timestamp = ", ", name = "}}},
      {"a Perfetto trace in protobuf's text form",
       "Give the binary file that Perfetto recorded",
       {{kAnywhere, "packet {", "ftrace_events {"}}},
      {"the output of ftrace's function_graph tracer",
       absl::StrCat("Its lines have no usable times; use the tracer \"nop\". ", kHowToRecord),
       {{kStart, "# tracer: function_graph"}, {kLine, "funcgraph_entry:", "|"}}},
      {"a Windows trace (ETW)", other_system, {{kName, ".etl"}, {kStart, "BeginHeader"}}},
      {"a trace from Apple's Instruments",
       other_system,
       {{kFolder, "form.template"},
        {kFolder, "instrument_data"},
        {kAnywhere, "<trace-query-result"},
        {kAnywhere, "<trace-toc"}}},
      {"a Fuchsia trace (FXT)", other_system, {{kName, ".fxt"}}},
      {"a trace of system calls from ktrace",
       "It has no CPU times. On FreeBSD, record with schedgraph.d or with KTR and `ktrdump -ct`",
       {{kName, "ktrace.out"}, {kAnywhere, " CALL  ", " RET   "}}},
      {"a Java Flight Recorder file", no_switches, {{kStart, {"FLR\0", 4}}}},
      {"a .NET trace", no_switches, {{kStart, "Nettrace"}}},
      {"a Go execution trace", no_switches, {{kStart, "go 1."}}},
      {"a simpleperf profile", no_switches, {{kStart, "SIMPLEPERF"}}},
      {"a pprof profile", no_switches, {{kName, ".pprof"}, {kAnywhere, "\x32\x0bnanoseconds"}}},
      {"a speedscope profile", no_switches, {{kAnywhere, "speedscope.app/file-format"}}},
      {"a Firefox Profiler profile",
       no_switches,
       {{kAnywhere, "\"meta\"", "\"stackwalk\""},
        {kAnywhere, "\"meta\"", "\"preprocessedProfileVersion\""}}},
      {"a V8 CPU profile", no_switches, {{kAnywhere, "\"nodes\"", "\"callFrame\""}}},
      {"a callgrind profile", no_switches, {{kStart, "# callgrind format"}}},
      {"perf's own record of context switches",
       absl::StrCat("It does not say why a task left its CPU. ", kHowToRecord),
       {{kLine, "PERF_RECORD_SWITCH"}}},
      {"a profile of samples from perf",
       no_switches,
       {{kLine, " cpu-clock:"}, {kLine, " task-clock:"}, {kLine, " cycles:"}}},
      {"the output of strace",
       no_switches,
       {{kLine, "execve(\"", ") = "},
        {kLine, "+++ exited with "},
        {kLine, "<unfinished ...>"},
        {kLine, "read(", ") = "},
        {kLine, "futex(", ") = "}}},
  };
}

bool HasSignature(const Signature& signature, std::string_view head,
                  const std::vector<std::string>& lines, const std::string& file) {
  std::error_code ignored;
  const auto holds_both = [&](std::string_view text) {
    return Contains(text, signature.text) && Contains(text, signature.more);
  };
  switch (signature.place) {
    case Signature::Place::kStart: return head.starts_with(signature.text);
    case Signature::Place::kName: return Lowercase(file).ends_with(signature.text);
    case Signature::Place::kFolder:
      return std::filesystem::exists(std::filesystem::path(file) / signature.text, ignored);
    case Signature::Place::kAnywhere: return holds_both(head);
    case Signature::Place::kLine: return std::ranges::any_of(lines, holds_both);
  }
  return false;
}

}  // namespace

absl::Status RefuseForeignFormat(std::string_view head, const std::string& file) {
  std::vector<std::string> lines = absl::StrSplit(std::string(head), '\n');
  // The comments of a faulty workload may quote the output that its numbers came from.
  for (std::string& line : lines)
    line.erase(std::min({line.find('#'), line.find("//"), line.find("/*"), line.size()}));
  for (const ForeignFormat& format : ForeignFormats()) {
    for (const Signature& signature : format.signatures) {
      if (!HasSignature(signature, head, lines, file)) continue;
      return At({file},
                BadInput("this is ", format.name, ", which cannot be replayed. ", format.advice));
    }
  }
  const std::string tracer(After("# tracer: ", head.substr(0, head.find('\n'))).TakeWord());
  if (tracer.empty() || tracer == "nop" || Contains(head, "sched_switch:")) return absl::OkStatus();
  return At({file},
            BadInput("this is the output of ftrace's tracer ", Quoted(tracer),
                     ", and there are no scheduler events in it (sched_switch). ", kHowToRecord));
}

}  // namespace plugsched
