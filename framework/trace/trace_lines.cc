#include "framework/trace/trace_lines.h"

#include <algorithm>
#include <limits>

#include "framework/model/text.h"

namespace plugsched {
namespace {

constexpr size_t kMaxBytesBeforeEvents = size_t{64} << 20;
constexpr int64_t kMaxLinesBeforeEvents = 2'000'000;

}  // namespace

std::optional<std::string_view> TraceLines::Next(bool found_event) {
  const std::optional<std::string_view> line = text_.NextLine();
  if (!line) return std::nullopt;
  ++number_;
  bytes_ += line->size() + 1;
  if (!found_event && (bytes_ > kMaxBytesBeforeEvents || number_ > kMaxLinesBeforeEvents)) {
    notes_.early_end =
        absl::StrCat("the search for a first event stops at the limit of ",
                     kMaxBytesBeforeEvents >> 20, " MiB or ", kMaxLinesBeforeEvents, " lines");
    return std::nullopt;
  }
  return WithoutColour(*line, plain_);
}

void TraceLines::CountDamage() {
  if (notes_.damaged_lines++ == 0) notes_.first_damaged_line = number_;
}

void TraceLines::CountDamagedEvent() {
  ++notes_.damaged_events;
  CountDamage();
}

absl::Status TraceLines::ErrorHere(const std::string& message) const {
  const auto line = static_cast<int>(std::min<int64_t>(number_, std::numeric_limits<int>::max()));
  return At({file_, line}, BadInput(message));
}

absl::Status TraceLines::ErrorInFile(const std::string& message) const {
  return At({file_}, BadInput(message));
}

std::string_view WithoutColour(std::string_view text, std::string& store) {
  constexpr std::string_view kStart = "\x1b[";
  if (text.find(kStart) == std::string_view::npos) return text;
  store.clear();
  for (size_t start = 0; (start = text.find(kStart)) != std::string_view::npos;) {
    const size_t end = text.find_first_not_of("0123456789;", start + kStart.size());
    const bool colours = end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K');
    store += text.substr(0, colours ? start : start + 1);
    text.remove_prefix((colours ? end : start) + 1);
  }
  return store += text;
}

}  // namespace plugsched
