// How far to trust the replay of a trace.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "framework/model/fidelity.h"
#include "framework/report/json.h"

namespace plugsched {

// The fidelity line, and under it the caveats; nothing for a workload that is no trace.
std::string FidelityText(const std::optional<Fidelity>& fidelity, size_t width);

void WriteFidelity(JsonWriter& json, const Fidelity& fidelity);

}  // namespace plugsched
