// Reads the comments that `plugsched record` writes into a trace. docs/recording.md describes them.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "framework/model/recorded_settings.h"

namespace plugsched {

// Each of the recorder's comments begins with this. The first goes on with a colon, and the others
// with a hyphen, because release 1 takes any "# plugsched:" for the first.
inline constexpr std::string_view kRecorderComment = "# plugsched";

// Further comments on tasks, or on cgroups, count as damaged.
inline constexpr size_t kMaxSettingsNotes = 1'000'000;
inline constexpr size_t kMaxCgroupNotes = 100'000;

// What the recorder's comments say, apart from the facts about the machine.
struct RecorderNotes {
  bool hides_outsiders = false;  // kOutsiderName stands for the tasks that were not recorded
  RecordingFacts facts;
  std::vector<SettingsNote> settings;
};

// Returns false if the comment is damaged.
bool ReadRecorderComment(std::string_view line, TracedMachine& machine, RecorderNotes& notes);

}  // namespace plugsched
