// Contenders in order of a goal.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/report/json.h"
#include "framework/report/table.h"
#include "framework/study/goal.h"

namespace plugsched {

// A sentence: who is best and by how much, or that there is no real difference.
std::string RankingVerdict(const Ranking& ranking);

// With a heading. `what` names the first column.
std::vector<Row> RankingRows(const Ranking& ranking, const std::string& what);
std::string RankingLegend(const Ranking& ranking);

std::string RankingCsv(const Ranking& ranking);
void WriteRanking(JsonWriter& json, const Ranking& ranking);

}  // namespace plugsched
