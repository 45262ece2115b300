#include "framework/trace/traced_kernel.h"

#include "absl/strings/str_join.h"
#include "framework/model/linux_version.h"

namespace plugsched {

// Linux 6.6 replaced CFS with EEVDF.
void SetKernel(const TraceNotes& notes, const RecordedHistory& history, Workload& workload,
               Fidelity& fidelity) {
  fidelity.caveats.insert(fidelity.caveats.end(), notes.caveats.begin(), notes.caveats.end());
  fidelity.doubts.insert(fidelity.doubts.begin(), notes.doubts.begin(), notes.doubts.end());
  const std::optional<LinuxVersion> stated = LinuxVersionOf(notes.machine.kernel);
  const bool old = stated ? *stated < kFirstLinuxWithEevdf : notes.old_kernel;
  fidelity.scheduler = old ? "cfs" : "eevdf";
  if (!notes.scheduler.empty()) fidelity.scheduler = notes.scheduler;
  fidelity.hz = workload.hz = notes.machine.hz.value_or(history.hz.value_or(workload.hz));

  std::vector<std::string> guessed;
  if (!stated && notes.scheduler.empty())
    guessed.emplace_back("the kernel's scheduler guessed from the format");
  if (!notes.machine.hz)
    guessed.emplace_back(history.hz ? "HZ guessed from preemptions" : "HZ not known");
  if (!guessed.empty())
    fidelity.caveats.push_back({"kernel_guessed", 1, absl::StrJoin(guessed, ", ")});
}

}  // namespace plugsched
