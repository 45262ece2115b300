// A published case: published beside simulated, with verdicts.
#pragma once

#include <cstddef>
#include <string>

#include "framework/model/comparison.h"
#include "framework/report/json.h"

namespace plugsched {

std::string ReplayText(const Replay& replay, size_t width);
std::string ReplayMarkdown(const Replay& replay);
std::string ReplayCsv(const Replay& replay);

// As the member "case".
void WriteReplay(JsonWriter& json, const Replay& replay);

}  // namespace plugsched
