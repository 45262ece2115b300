// Presents the result of a hunt, as one sentence and as a workload file.
#pragma once

#include <string>

#include "framework/study/hunt/hunt.h"

namespace plugsched {

// What a report needs to know about the hunt that gave a result.
struct HuntDescription {
  HuntGoal goal = HuntGoal::kStarvation;
  Contender tested;
  std::string reference;       // how a sentence refers to the reference scheduler
  std::string command;         // repeats the hunt
  std::vector<Caveat> doubts;  // about the replay, if the hunt started from a trace
};

// Says what the tested scheduler does wrong, with its figure and the reference's figure.
std::string ResultSentence(const HuntResult& result, const HuntDescription& hunt);

// Says by how much the tested scheduler was worse in the confirming runs, with the interval.
std::string ConfirmationSentence(const HuntResult& result, const HuntDescription& hunt);

// Returns the workload as TOML, with comments that explain it, the tested scheduler and its
// tunables, and an expectation that is marked as a known weakness. `file` is where the text will be
// saved; see TomlOptions.
std::string ResultToml(const HuntResult& result, const HuntDescription& hunt,
                       const std::string& file);

}  // namespace plugsched
