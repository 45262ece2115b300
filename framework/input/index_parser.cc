#include "framework/input/index_parser.h"

#include "absl/strings/strip.h"

namespace plugsched {
namespace {

using TermKind = ObjectIndex::Term::Kind;

constexpr size_t kMaxIndexLength = 200;  // this also limits the depth of the recursion
constexpr int64_t kLargestNumber = 1'000'000'000;

// A recursive descent parser. Each function returns false if the text does not fit.
class IndexParser {
 public:
  explicit IndexParser(const std::string& text) : rest_(text) {}

  bool ReadAll() { return ReadSum() && rest_.empty(); }
  const std::vector<ObjectIndex::Term>& terms() const { return terms_; }

 private:
  bool Take(const char* word) { return absl::ConsumePrefix(&rest_, word); }
  bool Add(TermKind kind, int64_t number = 0) {
    terms_.push_back({kind, number});
    return true;
  }

  bool ReadSum() {
    for (bool fits = ReadProduct(); fits;) {
      if (Take("+")) {
        fits = ReadProduct() && Add(TermKind::kAdd);
      } else if (Take("-")) {
        fits = ReadProduct() && Add(TermKind::kSubtract);
      } else {
        return true;
      }
    }
    return false;
  }

  bool ReadProduct() {
    for (bool fits = ReadFactor(); fits;) {
      if (Take("*")) {
        fits = ReadFactor() && Add(TermKind::kMultiply);
      } else if (Take("/")) {
        fits = ReadNumber(1) && Add(TermKind::kDivide);
      } else if (Take("%")) {
        fits = ReadNumber(1) && Add(TermKind::kRemainder);
      } else {
        return true;
      }
    }
    return false;
  }

  bool ReadFactor() {
    if (Take("(")) return ReadSum() && Take(")");
    if (Take("i")) return Add(TermKind::kOrdinal);
    if (Take("j")) return Add(TermKind::kPass);
    if (Take("random")) return Add(TermKind::kRandom);
    return ReadNumber(0);
  }

  bool ReadNumber(int64_t least) {
    const std::string digits(rest_.substr(0, rest_.find_first_not_of("0123456789")));
    rest_.remove_prefix(digits.size());
    const int64_t number = ParseInteger(digits).value_or(-1);
    return number >= least && number <= kLargestNumber && Add(TermKind::kNumber, number);
  }

  absl::string_view rest_;
  std::vector<ObjectIndex::Term> terms_;
};

}  // namespace

absl::StatusOr<std::vector<ObjectIndex::Term>> ParseIndex(const std::string& expression) {
  if (expression.size() > kMaxIndexLength)
    return BadInput("the index is longer than the limit of ", kMaxIndexLength, " characters");
  const std::string text = Lowercase(expression);
  IndexParser parser(text);
  if (parser.ReadAll()) return parser.terms();
  return BadInput(
      "cannot read the index ", Quoted(expression),
      "; it may have i, j, random, whole numbers, + - * and parentheses, and / or % by a "
      "number above 0");
}

}  // namespace plugsched
