// Writes a trace in the kernel's ftrace text format, which Perfetto and our own trace reader
// accept.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "framework/model/kernel_event.h"
#include "framework/model/recorded_settings.h"

namespace plugsched {

using TextSink = std::function<void(std::string_view)>;

// Writes the trace's header when it is constructed, and then one line for each event.
class FtraceWriter {
 public:
  FtraceWriter(const TracedMachine& machine, TextSink sink);

  void Write(const KernelEvent& event);

  // Adds a point to the counter track of event.task.
  void WriteCounter(const KernelEvent& event, const char* label, int value);

  void WriteLoss(Cpu cpu, int64_t events);

  // These write comments, which other readers ignore. The facts go before the first event.
  void WriteFacts(const RecordingFacts& facts);
  void WriteSettings(const SettingsNote& note);

 private:
  void AddHeader(const KernelEvent& event);
  void AddFields(const KernelEvent& event);

  TextSink sink_;
  std::string line_;
  std::unordered_map<Tid, std::string> names_;
};

}  // namespace plugsched
