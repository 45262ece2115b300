// Writes a ranking as a sentence, a table, CSV or JSON.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/report/json.h"
#include "framework/report/table.h"
#include "framework/study/goal.h"

namespace plugsched {

// Gives a sentence that says which is best and by how much, or that there is no real difference.
std::string RankingVerdict(const Ranking& ranking);

// The first row is the heading, in which `what` names the things that are ranked.
std::vector<Row> RankingRows(const Ranking& ranking, const std::string& what);
std::string RankingLegend(const Ranking& ranking);

std::string RankingCsv(const Ranking& ranking);
void WriteRanking(JsonWriter& json, const Ranking& ranking);

}  // namespace plugsched
