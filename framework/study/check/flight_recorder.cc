#include "framework/study/check/flight_recorder.h"

#include <algorithm>

namespace plugsched {

void FlightRecorder::Record(const Event& event, const std::string& task, const std::string& other) {
  Entry& entry = entries[recorded++ % kEvents];
  entry = {event};
  task.copy(entry.task.data(), kNameBytes - 1);
  other.copy(entry.other.data(), kNameBytes - 1);
  now = event.time;
}

std::vector<std::string> FlightRecorder::LastEvents() const {
  std::vector<std::string> lines;
  for (size_t i = recorded - std::min(recorded, kEvents); i < recorded; ++i) {
    const Entry& entry = entries[i % kEvents];
    lines.push_back(Describe(entry.event, entry.task.data(), entry.other.data()));
  }
  return lines;
}

}  // namespace plugsched
