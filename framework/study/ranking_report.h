// Writes a ranking as a table, CSV or JSON.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "framework/report/json.h"
#include "framework/report/table.h"
#include "framework/study/ranking.h"

namespace plugsched {

// How the columns of RankingRows are aligned.
inline constexpr const char* kRankingAlignment = "<<>>><";

// The first row is the heading, in which `what` names the things that are ranked.
std::vector<Row> RankingRows(const Ranking& ranking, const std::string& what);
std::string RankingLegend(const Ranking& ranking);

// Says how to settle the ranking. It is empty if the ranking is settled.
std::string RankingAdvice(const Ranking& ranking);

// The first row is the heading, and the others follow the placings.
std::vector<Row> RankingCsvRows(const Ranking& ranking);

// `doubts` are those about the trace on which the ranking rests.
void WriteRanking(JsonWriter& json, const Ranking& ranking, std::span<const Caveat> doubts = {});

}  // namespace plugsched
