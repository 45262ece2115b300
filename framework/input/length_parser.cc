#include "framework/input/length_parser.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/input/samples_reader.h"
#include "framework/input/values.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"

namespace plugsched {
namespace {

using Shape = Distribution::Shape;

constexpr size_t kMaxOptions = 1000;
constexpr double kLargestSigma = 5;
constexpr double kNormalP99 = 2.3263478740408408;  // in standard deviations

int64_t FixedPoint(double number) { return std::llround(number * Random::kOne); }
double Nanoseconds(Duration length) { return static_cast<double>(length.count()); }

Span Add(Distribution distribution, Duration low, Duration high, WorkloadDraft& draft) {
  draft.workload.distributions.push_back(std::move(distribution));
  return {low, high, false, static_cast<int>(draft.workload.distributions.size()) - 1};
}

// The named parameters of a distribution, such as "median 1ms sigma 0.8".
class Parameters {
 public:
  Parameters(const std::vector<std::string>& words, const std::vector<std::string>& names) {
    std::string name;
    for (const std::string& word : std::span(words).subspan(1)) {
      if (std::ranges::count(names, Lowercase(word)) > 0 && !values_.contains(Lowercase(word))) {
        values_[name = Lowercase(word)];
      } else {
        values_[name] += values_[name].empty() ? word : " " + word;
      }
    }
  }

  // Whether exactly these parameters are given.
  bool Are(std::initializer_list<const char*> names) const {
    return values_.size() == names.size() &&
           std::ranges::all_of(names, [&](const char* name) { return Has(name); });
  }
  bool Has(const char* name) const { return values_.contains(name); }

  absl::StatusOr<double> Length(const char* name) const {
    PS_ASSIGN_OR_RETURN(const Duration length, ParseDuration(values_.at(name)));
    if (length == Duration(0)) return BadInput(name, " must be above 0");
    return Nanoseconds(length);
  }

  absl::StatusOr<double> Number(const char* name, double least, double most) const {
    double number = 0;
    if (absl::SimpleAtod(values_.at(name), &number) && number >= least && number <= most)
      return number;
    return BadInput(name, " must be a number from ", least, " to ", most, ", not ",
                    Quoted(values_.at(name)));
  }

 private:
  std::map<std::string, std::string> values_;
};

absl::StatusOr<Span> ParseLogNormal(const std::vector<std::string>& words, WorkloadDraft& draft) {
  const Parameters given(words, {"median", "mean", "sigma", "p99"});
  if (!given.Are({"median", "sigma"}) && !given.Are({"mean", "sigma"}) &&
      !given.Are({"median", "p99"})) {
    return BadInput(R"(write "lognormal median 1ms sigma 0.8", "lognormal mean 1ms sigma 0.8" or )"
                    R"("lognormal median 1ms p99 10ms")");
  }
  PS_ASSIGN_OR_RETURN(double median, given.Length(given.Has("mean") ? "mean" : "median"));
  double sigma = 0;
  if (given.Has("sigma")) {
    PS_ASSIGN_OR_RETURN(sigma, given.Number("sigma", 0, kLargestSigma));
  } else {
    PS_ASSIGN_OR_RETURN(const double p99, given.Length("p99"));
    sigma = std::log(p99 / median) / kNormalP99;
    if (sigma < 0 || sigma > kLargestSigma)
      return BadInput("p99 must be from 1 to 100,000 times the median");
  }
  if (given.Has("mean")) median /= std::exp(sigma * sigma / 2);
  if (median < 1) return BadInput("the median would be under a nanosecond");
  return Add({.shape = Shape::kLogNormal,
              .text = absl::StrJoin(words, " "),
              .scale = Duration(std::llround(median)),
              .spread = FixedPoint(sigma)},
             Duration(0), kLongestRun, draft);
}

absl::StatusOr<Span> ParsePareto(const std::vector<std::string>& words, WorkloadDraft& draft) {
  const Parameters given(words, {"min", "mean", "shape", "max"});
  if (!given.Are({"min", "shape"}) && !given.Are({"mean", "shape"}) &&
      !given.Are({"min", "shape", "max"})) {
    return BadInput(R"(write "pareto min 100us shape 1.5", "pareto mean 300us shape 1.5" or )"
                    R"("pareto min 100us shape 1.5 max 1s")");
  }
  PS_ASSIGN_OR_RETURN(const double shape, given.Number("shape", 0.1, 100));
  PS_ASSIGN_OR_RETURN(double least, given.Length(given.Has("mean") ? "mean" : "min"));
  if (given.Has("mean")) least *= (shape - 1) / shape;
  if (least < 1) return BadInput("a Pareto distribution has a mean only if its shape is above 1");
  double most = Nanoseconds(kLongestRun);
  if (given.Has("max")) {
    PS_ASSIGN_OR_RETURN(most, given.Length("max"));
  }
  const int64_t cutoff = FixedPoint(shape * std::log(most / least));
  if (cutoff <= 0) return BadInput("max must be above min");
  const Duration low(std::llround(least));
  return Add({.shape = Shape::kPareto,
              .text = absl::StrJoin(words, " "),
              .scale = low,
              .spread = FixedPoint(1 / shape),
              .cutoff = cutoff},
             low, Duration(std::llround(most)), draft);
}

absl::StatusOr<Span> ParseSamples(std::vector<std::string> words, WorkloadDraft& draft) {
  std::string unit;
  if (words.size() > 3 && Lowercase(words.end()[-2]) == "in") {
    unit = words.back();
    words.resize(words.size() - 2);
    if (!ParseDuration("1 " + unit).ok())
      return BadInput(Quoted(unit), " is not a unit; use one of ns, us, ms, s, min, h");
  }
  if (words.size() == 1) return BadInput("name the file, as in \"samples service.txt in us\"");
  const std::filesystem::path path = std::filesystem::path(draft.workload.file).parent_path() /
                                     absl::StrJoin(words.begin() + 1, words.end(), " ");
  // The text has the whole path, so that a saved workload finds the file from any folder.
  std::error_code ignored;
  const std::string text =
      absl::StrCat("samples ", std::filesystem::absolute(path, ignored).string(),
                   unit.empty() ? "" : " in ", unit);
  SharedByVariants::Samples& known = draft.shared->samples[text];
  if (known.all == nullptr) {
    // A pipe or a device could keep the program waiting for ever.
    if (std::filesystem::is_other(path, ignored))
      return At({path}, BadInput("samples must be in an ordinary file"));
    PS_ASSIGN_OR_RETURN(const std::string content, ReadTextFile(path));
    PS_ASSIGN_OR_RETURN(
        std::vector<Duration> samples,
        ParseSampleLines(content, unit, path, kMaxSamples - draft.shared->sample_count));
    draft.shared->sample_count += std::ssize(samples);
    const auto [least, most] = std::ranges::minmax(samples);
    known = {std::make_shared<const std::vector<Duration>>(std::move(samples)), least, most};
  }
  return Add({.shape = Shape::kSamples, .text = text, .file = path, .samples = known.all},
             known.least, known.most, draft);
}

// Returns the weight in front of an option such as "0.5% 20ms", if the text has one.
std::optional<double> WeightOf(const std::string& text) {
  double percent = 0;
  const size_t sign = text.find('%');
  if (sign == std::string::npos || !absl::SimpleAtod(text.substr(0, sign), &percent)) return {};
  return percent;
}

absl::StatusOr<Span> ParseChoice(const std::string& text, WorkloadDraft& draft) {
  constexpr int64_t kPerCent = Distribution::kWholeWeight / 100;
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  if (parts.size() > kMaxOptions) return BadInput("the limit is ", kMaxOptions, " options");
  Distribution choice;
  Span bounds{kLongestRun, Duration(0)};
  int64_t total = 0;
  for (const std::string& part : parts) {
    const double percent = WeightOf(part).value_or(-1);
    const std::string length = Trimmed(part.substr(part.find('%') + 1));
    if (std::isnan(percent) || percent < 0 || percent > 100 || WeightOf(length)) {
      return BadInput("cannot read the option ", Quoted(Trimmed(part)),
                      "; a choice goes like this: 99.5% 100us, 0.5% 20ms");
    }
    PS_ASSIGN_OR_RETURN(const Span span, ParseLength(length, draft));
    const int64_t weight = std::llround(percent * kPerCent);
    absl::StrAppend(&choice.text, choice.text.empty() ? "" : ", ",
                    Trimmed(part.substr(0, part.find('%'))), "% ",
                    span.distribution == kNoObject
                        ? length
                        : draft.workload.distributions[span.distribution].text);
    if (weight == 0) continue;
    total += weight;
    choice.options.push_back({weight, span});
    bounds.low = std::min(bounds.low, span.exponential ? Duration(0) : span.low);
    bounds.high =
        std::max(bounds.high, span.exponential && span.low.count() > 0 ? kLongestRun : span.high);
  }
  if (total != Distribution::kWholeWeight) {
    return BadInput("the weights of ", Quoted(text), " add up to ",
                    absl::StrFormat("%.9g", static_cast<double>(total) / kPerCent), "%, not 100%");
  }
  return Add(std::move(choice), bounds.low, bounds.high, draft);
}

}  // namespace

bool IsDistributionName(const std::string& word) {
  const std::string name = Lowercase(word);
  return name == "exp" || name == "lognormal" || name == "log-normal" || name == "pareto" ||
         name == "samples";
}

absl::StatusOr<Span> ParseLength(const std::string& text, WorkloadDraft& draft) {
  if (WeightOf(PlainBlanks(text))) return ParseChoice(PlainBlanks(text), draft);
  const std::vector<std::string> words = Words(text);
  const std::string name = words.empty() ? "" : Lowercase(words.front());
  if (name == "lognormal" || name == "log-normal") return ParseLogNormal(words, draft);
  if (name == "pareto") return ParsePareto(words, draft);
  if (name == "samples") return ParseSamples(words, draft);
  absl::StatusOr<Span> span = ParseSpan(text);
  const auto meant = span.ok() ? std::nullopt : Nearest(name, {"lognormal", "pareto", "samples"});
  return meant ? BadInput(Unknown("distribution", name, {*meant})) : span;
}

}  // namespace plugsched
