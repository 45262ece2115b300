// Carries the doubts about the replay of a trace into the verdicts that rest on that replay.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/model/fidelity.h"
#include "framework/report/json.h"

namespace plugsched {

// Appends those of the fidelity's doubts that `doubts` does not have yet.
void GatherDoubts(const std::optional<Fidelity>& fidelity, std::vector<Caveat>& doubts);

// Adds the strongest doubt, if there is any, to the first sentence of `verdict`, where a reader
// cannot miss it. `doubted` names the part of the verdict that rests on the replay.
std::string WithDoubts(std::string verdict, std::span<const Caveat> doubts,
                       const std::string& doubted = "this verdict");

// Writes the key "doubts", unless there are none.
void WriteVerdictDoubts(JsonWriter& json, const std::vector<Caveat>& doubts);

}  // namespace plugsched
