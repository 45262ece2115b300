// Writes the results of runs as JSON and CSV, for programs to read. docs/results.md lists the keys.
#pragma once

#include <span>
#include <string>

#include "framework/model/result.h"
#include "framework/report/json.h"

namespace plugsched {

std::string RunJson(const RunResult& result);

// Writes the members of RunJson's object, except for the format version.
void WriteRun(JsonWriter& json, const RunResult& result);

// Writes the members that say where the run was made, and of what: from "host" to "what_if".
void WriteHostAndWorkload(JsonWriter& json, const RunResult& result);

void WriteLatency(JsonWriter& json, const LatencySummary& latency,
                  const char* name = "wake_latency_ns");
void WriteFindings(JsonWriter& json, const std::vector<Finding>& findings);

// Writes the member "tunables".
void WriteTunables(JsonWriter& json, const std::vector<Tunable>& tunables);

// Writes the tunable's value as a number, or as a name if the tunable is a choice.
void WriteTunableValue(JsonWriter& json, const Tunable& tunable);

// Returns one row for each task of each run.
std::string RunsCsv(std::span<const RunResult> results);

}  // namespace plugsched
