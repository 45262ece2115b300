// plugsched record
#include <iostream>

#include "framework/live/perf/recorder.h"
#include "framework/live/this_machine.h"
#include "framework/model/status.h"
#include "framework/report/ftrace_writer.h"
#include "tools/plugsched/output.h"

namespace plugsched {
namespace {

absl::StatusOr<Exit> RecordCommand(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> command, command_line.Command());
  PS_RETURN_IF_ERROR(command_line.CheckNoScheduler());
  const std::string path = command_line.Last("output").value_or("");
  if (path.empty() || path == "-") return BadInput("name the trace to write, as in -o build.trace");
  if (path.ends_with(".gz")) return BadInput("record writes plain text; compress it afterwards");
  PS_RETURN_IF_ERROR(CheckWritable(path, FilesAmong(command)));
  PS_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));

  FtraceWriter writer(ThisMachine(), [&](std::string_view text) { file.Append(text); });
  const RecordingListener listener{[&](const KernelEvent& event) { writer.Write(event); },
                                   [&](Cpu cpu, int64_t events) { writer.WriteLoss(cpu, events); }};
  PS_ASSIGN_OR_RETURN(const Recording recording, Record(command, listener));
  if (!recording.started) return static_cast<Exit>(recording.exit_status);
  PS_RETURN_IF_ERROR(file.Commit());

  if (recording.lost_events > 0)
    Warn("the recorder could not keep up, and lost " + Counted(recording.lost_events, "event"));
  if (recording.tasks_left > 0) {
    Warn("the recording ended with the command, which left " +
         Counted(recording.tasks_left, "task") + " running");
  }
  std::cerr << "Recorded " << Counted(recording.tasks, "task") << " over "
            << FormatRoughly(recording.elapsed) << ". Next: plugsched compare " << ShellWord(path)
            << " --goal finish\n";
  return static_cast<Exit>(recording.exit_status);
}

}  // namespace

Verb RecordVerb() {
  return {
      .name = "record",
      .summary = "run a command, and record it as a trace to replay",
      .arguments = "-o FILE -- COMMAND...",
      .description =
          "Runs the command, and records how it and its descendants used the CPUs. Other tasks "
          "appear only as \"other\". It needs root; under sudo the command runs as you. It exits "
          "with the command's status, or with 125 if plugsched itself fails.",
      .examples = {"-o list.trace -- sh -c 'ls -l | sort'"},
      .options = {{"output,o", "FILE", "the trace to write"}},
      .run = RecordCommand,
      .takes_command = true};
}

}  // namespace plugsched
