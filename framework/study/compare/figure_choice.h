// Chooses the figure that gets the verdict, when there is no goal and no headline.
#pragma once

#include <compare>
#include <optional>

#include "framework/study/ranking.h"

namespace plugsched {

// Keeps the most interesting of the rankings that it is offered.
class FigureChoice {
 public:
  void Offer(Ranking ranking);
  std::optional<Ranking> Take() { return std::move(chosen_); }

 private:
  // Of two figures, the one with the greater interest gets the verdict. The first member counts
  // most.
  struct Interest {
    bool is_response;  // of a request that at least two columns can be compared on
    bool is_real;
    int64_t columns;  // that are not excluded
    bool is_usual;    // the length of the whole run, or a request's p99
    double gap;

    auto operator<=>(const Interest&) const = default;
  };

  static std::optional<Interest> InterestOf(const Ranking& ranking);

  std::optional<Ranking> chosen_;
  std::optional<Interest> interest_;
};

}  // namespace plugsched
