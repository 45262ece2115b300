#include "framework/study/piece_codec.h"

#include <array>
#include <charconv>

namespace plugsched {
namespace {

// One walk serves both directions.
class Codec {
 public:
  Codec() = default;
  explicit Codec(const Piece& source) : source_(&source) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (Walk(fields), ...);
  }

  const Piece& written() const { return written_; }
  absl::Status status() const { return damaged_ ? DamagedPiece() : absl::OkStatus(); }

 private:
  void Walk(std::string& text) {
    if (source_ == nullptr) {
      written_.push_back(text);
    } else if (next_ < source_->size()) {
      text = (*source_)[next_++];
    } else {
      damaged_ = true;
    }
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void Walk(Number& number) {
    std::array<char, 32> digits{};
    std::string text(digits.data(),
                     std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    Walk(text);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || *end != '\0') damaged_ = true;
  }

  template <class Small>
  void WalkBelow(Small& value, size_t limit) {
    auto number = static_cast<size_t>(value);
    Walk(number);
    if (number >= limit) damaged_ = true;
    value = static_cast<Small>(damaged_ ? 0 : number);
  }

  template <class Item>
  void Walk(std::vector<Item>& items) {
    size_t size = items.size();
    WalkBelow(size, source_ != nullptr ? source_->size() - next_ : size + 1);
    items.resize(size);
    for (Item& item : items) Walk(item);
  }

  void Walk(std::optional<double>& value) {
    bool present = value.has_value();
    double number = value.value_or(0);
    Walk(present);
    if (present) Walk(number);
    value = present ? std::optional(number) : std::nullopt;
  }

  void Walk(Time& time) {
    int64_t count = time.count();
    Walk(count);
    time = Time(count);
  }

  void Walk(bool& flag) { WalkBelow(flag, 2); }
  void Walk(Unit& unit) { WalkBelow(unit, kUnitNames.size()); }
  void Walk(Outcome& outcome) { WalkBelow(outcome, kOutcomeNames.size()); }
  void Walk(Reading& reading) { (*this)(reading.name, reading.unit, reading.value); }
  void Walk(Check& check) { (*this)(check.reading, check.outcome, check.line, check.weakness); }
  void Walk(Finding& finding) {
    (*this)(finding.kind, finding.time, finding.tasks, finding.message);
  }
  void Walk(Cell& cell) {
    (*this)(cell.outcome, cell.note, cell.readings, cell.checks, cell.findings, cell.warnings);
  }
  void Walk(SweepRun& run) {
    (*this)(run.cut_short, run.goal, run.values, run.findings, run.warnings);
  }

  const Piece* source_ = nullptr;
  size_t next_ = 0;
  bool damaged_ = false;
  Piece written_;
};

template <class Record>
Codec Walked(Codec codec, Record& record) {
  codec(record);
  return codec;
}

}  // namespace

Piece PieceOf(Cell cell) { return Walked(Codec(), cell).written(); }
Piece PieceOf(SweepRun run) { return Walked(Codec(), run).written(); }
absl::Status Decode(const Piece& piece, Cell& cell) { return Walked(Codec(piece), cell).status(); }
absl::Status Decode(const Piece& piece, SweepRun& run) {
  return Walked(Codec(piece), run).status();
}

}  // namespace plugsched
