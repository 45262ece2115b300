// Puts a ranking into words. Every verb's verdict comes from here, so that they all claim the same.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "framework/study/ranking.h"

namespace plugsched {

// The first sentence says which is best, or that there is no real difference, or that there are not
// enough runs to tell. Further sentences say by how much, and which runs had flaws.
std::string RankingVerdict(const Ranking& ranking);

// The length includes the full stop, if there is one.
size_t FirstSentenceLength(std::string_view verdict);

// These are parts of the verdict.

// Gives "a, b and c", or "a, b and 20 others". There must be an item.
std::string ListedWithAnd(std::vector<std::string> items);

// The mean, marked if it is a lower bound.
std::string ShownMean(const Placing& placing, Unit unit);

// For example, "cfs, eevdf (tied), with 3.00ms". Each is empty unless a difference is real.
std::string BestOf(const Ranking& ranking);
std::string WorstOf(const Ranking& ranking);

// Sentences on how far behind the next placing is, and on the worst, with a blank in front of each.
std::string GapSentences(const Ranking& ranking);

// Says why a placing is not sound, as in "did not finish in 2.00s, on seeds 3 and 7".
std::string FlawOf(const Ranking& ranking, const Placing& placing);

// A sentence for each flaw, with a blank in front of each.
std::string FlawSentences(const Ranking& ranking);

}  // namespace plugsched
