#include "framework/study/doubts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "framework/study/verdict.h"

namespace plugsched {

void GatherDoubts(const std::optional<Fidelity>& fidelity, std::vector<Caveat>& doubts) {
  if (!fidelity) return;
  for (const Caveat& doubt : fidelity->doubts) {
    if (std::ranges::count(doubts, doubt.message, &Caveat::message) == 0) doubts.push_back(doubt);
  }
}

std::string WithDoubts(std::string verdict, std::span<const Caveat> doubts,
                       const std::string& doubted) {
  if (doubts.empty()) return verdict;
  std::string clause =
      absl::StrCat("; ", doubted, " is in doubt, because ", Printable(doubts.front().message));
  if (doubts.size() > 1)
    absl::StrAppend(&clause, ", and for ", Counted(std::ssize(doubts) - 1, "other reason"));
  const size_t length = FirstSentenceLength(verdict);
  return verdict.insert(length > 0 && verdict[length - 1] == '.' ? length - 1 : length, clause);
}

void WriteVerdictDoubts(JsonWriter& json, const std::vector<Caveat>& doubts) {
  if (doubts.empty()) return;
  json.Objects("doubts", doubts, [&](const Caveat& doubt) {
    json.Field("kind", doubt.kind);
    json.Field("message", doubt.message);
  });
}

}  // namespace plugsched
