// Implements ParseLooseJson: it turns rt-app's dialect into standard JSON, and parses that with
// RapidJSON.
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "framework/input/document.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// Rewrites rt-app's dialect as standard JSON, keeping every value on its original line.
class Normaliser {
 public:
  Normaliser(std::string_view text, const std::string& file) : rest_(text), origin_{file, 1} {}

  absl::StatusOr<std::string> Run() {
    for (SkipBlanks(); !rest_.empty(); SkipBlanks()) {
      const char next = rest_.front();
      if (next == '"' || next == '\'') {
        CopyString();
      } else if (kPunctuation.find(next) == std::string_view::npos) {
        PS_RETURN_IF_ERROR(CopyWord());
      } else if (!CopyPunctuation()) {
        break;
      }
    }
    // rt-app ignores what follows the end, but more members there mean a stray brace.
    SkipBlanks();
    if (rest_.starts_with(',') && rest_.find(':') != std::string_view::npos) {
      return At(origin_,
                BadInput("the file goes on after its last closing brace; is there one too many?"));
    }
    return std::move(json_);
  }

 private:
  static constexpr std::string_view kPunctuation = "{}[]:,";

  std::string_view Take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Skips white space and comments, but copies their line ends so that line numbers stay right.
  void SkipBlanks() {
    while (!rest_.empty()) {
      size_t length = 1;
      if (rest_.starts_with("//")) {
        length = rest_.find('\n');
      } else if (rest_.starts_with("/*")) {
        length = std::min(rest_.find("*/", 2), rest_.size()) + 2;
      } else if (rest_.starts_with("\u00a0")) {
        length = 2;
      } else if (!absl::ascii_isspace(rest_.front())) {
        break;
      }
      const auto lines = std::ranges::count(Take(length), '\n');
      origin_.line += static_cast<int>(lines);
      json_.append(lines, '\n');
    }
  }

  void CopyString() {
    const char quote = Take(1).front();
    json_ += '"';
    while (!rest_.empty() && rest_.front() != quote && rest_.front() != '\n') {
      const std::string_view character = Take(rest_.front() == '\\' ? 2 : 1);
      json_ += character == "\""    ? "\\\""
               : character == "\\'" ? "'"
               : character == "\t"  ? "\\t"
                                    : character;
    }
    if (rest_.starts_with(quote)) {
      Take(1);
      json_ += '"';
    }
    const bool is_key = std::exchange(key_expected_, false);
    SkipBlanks();
    if (is_key && (rest_.starts_with(',') || rest_.starts_with('}'))) json_ += ":null";
  }

  absl::Status CopyWord() {
    const std::string_view word = Take(std::max<size_t>(1, rest_.find_first_of("{}[]:,/\"' \t\n")));
    const std::string lower = Lowercase(word);
    if (const std::string advice = TypographyAdvice(word); !advice.empty())
      return At(origin_, BadInput("cannot read ", Quoted(word), advice));
    const bool is_number = absl::ascii_isdigit(word.front());
    if (is_number && (key_expected_ || absl::ascii_isalpha(word.back()))) {
      return At(origin_,
                BadInput("cannot read ", Quoted(word),
                         "; a number has no unit and no comma here, and a key has quotes"));
    }
    if (lower == "true" || lower == "false" || lower == "null" || word.front() == '-' ||
        is_number) {
      json_ += lower + " ";
      return absl::OkStatus();
    }
    if (word.front() == '#') return At(origin_, BadInput("comments here begin with //, not #"));
    if (key_expected_) return At(origin_, BadInput("the key ", Quoted(word), " needs quotes"));
    return At(origin_, BadInput(Quoted(word), " is not a value; if this file is an unfilled ",
                                "template, put a number or a quoted string in its place"));
  }

  // Returns false at the end of the outermost value.
  bool CopyPunctuation() {
    const char mark = Take(1).front();
    json_ += mark;
    if (mark == '{' || mark == '[') open_ += mark;
    if ((mark == '}' || mark == ']') && !open_.empty()) open_.pop_back();
    key_expected_ = (mark == '{' || mark == ',') && open_.ends_with('{');
    return !open_.empty();
  }

  std::string_view rest_;
  Origin origin_;
  std::string json_;
  std::string open_;  // the brackets that are not yet closed
  bool key_expected_ = false;
};

// Builds the tree of Nodes from RapidJSON's callbacks, whose names RapidJSON dictates.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  TreeBuilder(const std::string& json, const rapidjson::MemoryStream& stream,
              const std::string& file)
      : json_(json), stream_(stream) {
    open_.push_back({.type = Node::Type::kList, .file = std::make_shared<const std::string>(file)});
  }

  bool Null() { return Close(Make(Node::Type::kNothing)); }
  bool Bool(bool value) { return Close(Make(Node::Type::kBoolean, value ? "true" : "false")); }
  bool RawNumber(const char* digits, rapidjson::SizeType length, bool /*copy*/) {
    const std::string text(digits, length);
    return Close(Make(ParseInteger(text) ? Node::Type::kInteger : Node::Type::kReal, text));
  }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    return Close(Make(Node::Type::kString, {text, length}));
  }
  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    key_.assign(text, length);
    key_line_ = LineAt(stream_.Tell());
    return true;
  }
  bool StartObject() { return Open(Node::Type::kTable); }
  bool StartArray() { return Open(Node::Type::kList); }
  bool EndObject(rapidjson::SizeType /*members*/) { return EndArray(0); }
  bool EndArray(rapidjson::SizeType /*items*/) {
    Node finished = std::move(open_.back());
    open_.pop_back();
    return Close(std::move(finished));
  }

  // `offset` must not be less than in the previous call.
  int LineAt(size_t offset) {
    for (; counted_ < std::min(offset, json_.size()); ++counted_) {
      if (json_[counted_] == '\n') ++line_;
    }
    return line_;
  }

  Node TakeRoot() { return std::move(open_.front().children.front()); }

 private:
  Node Make(Node::Type type, std::string text = {}) {
    const Node& parent = open_.back();
    const bool member = parent.Is(Node::Type::kTable);
    return {type,
            member ? key_ : parent.key,
            std::move(text),
            {},
            parent.file,
            member ? key_line_ : LineAt(stream_.Tell())};
  }
  bool Open(Node::Type type) {
    open_.push_back(Make(type));
    return open_.size() <= kMaxNesting;
  }
  bool Close(Node node) {
    open_.back().children.push_back(std::move(node));
    return true;
  }

  const std::string& json_;
  const rapidjson::MemoryStream& stream_;
  std::vector<Node> open_;
  std::string key_;
  int key_line_ = 0;
  size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

absl::StatusOr<Node> ParseLooseJson(const std::string& text, const std::string& file) {
  PS_ASSIGN_OR_RETURN(const std::string json, Normaliser(text, file).Run());
  // A StringStream would read past the end of a character that is cut short.
  rapidjson::MemoryStream stream(json.data(), json.size());
  TreeBuilder builder(json, stream, file);
  constexpr unsigned kFlags = rapidjson::kParseTrailingCommasFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseValidateEncodingFlag;
  const rapidjson::ParseResult outcome = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (!outcome.IsError()) return builder.TakeRoot();

  const Origin origin{file, builder.LineAt(outcome.Offset())};
  if (outcome.Code() == rapidjson::kParseErrorTermination) {
    return At(origin, NestedTooDeep());
  }
  if (outcome.Offset() >= json.size()) {
    return At(origin, BadInput("not valid JSON: the file ends before its last closing brace"));
  }
  return At(origin, BadInput("not valid JSON: ", rapidjson::GetParseError_En(outcome.Code())));
}

}  // namespace plugsched
