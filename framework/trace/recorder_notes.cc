#include "framework/trace/recorder_notes.h"

#include "framework/model/machine.h"
#include "framework/trace/scanner.h"

namespace plugsched {

bool ReadRecorderComment(std::string_view line, TracedMachine& machine, RecorderNotes& notes) {
  constexpr int kHighestHz = 10'000;
  machine.kernel = After(" kernel=", line).TakeWord();
  notes.wrote_trace = !machine.kernel.empty();
  if (int hz = 0; After(" hz=", line).TakeNumber(hz) && hz > 0 && hz <= kHighestHz) machine.hz = hz;
  Scanner allowed = After(" allowed=", line);
  machine.allowed.clear();
  for (Cpu cpu = 0; allowed.TakeNumber(cpu) && cpu >= 0 && cpu < kMaxCpus; allowed.Take(",")) {
    machine.allowed.push_back(cpu);
  }
  return true;
}

}  // namespace plugsched
