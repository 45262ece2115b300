// Reports how closely the replay of a trace matches its recording.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "framework/model/fidelity.h"
#include "framework/report/json.h"

namespace plugsched {

// Returns the fidelity line with the caveats below it, or nothing if the workload is not a trace.
std::string FidelityText(const std::optional<Fidelity>& fidelity, size_t width);

void WriteFidelity(JsonWriter& json, const Fidelity& fidelity);

}  // namespace plugsched
