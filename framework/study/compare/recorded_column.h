// Shows what the traced kernel really did beside the simulated columns of a comparison. The
// recording is a reference, and not a contender: it has one run, no rank and no marks.
#pragma once

#include <string>
#include <vector>

#include "framework/report/table.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

// Call this once the comparison has its figures.
void AddRecordedColumn(RunResult recorded, Comparison& comparison);

// Gives the line of the heading that says what the column is, or nothing if there is no recording.
std::string RecordedColumnNote(const Comparison& comparison);

// Gives the recorded value of the figure that is ranked.
Measurement RecordedGoal(const Comparison& comparison);

// These append the recording, if there is one, to the result of RankingRows or RankingCsvRows.
void AddRecordedRankingRow(const Comparison& comparison, std::vector<Row>& rows);
void AddRecordedCsvRow(const Comparison& comparison, std::vector<Row>& rows);

}  // namespace plugsched
