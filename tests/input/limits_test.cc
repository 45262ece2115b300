// Tests that each limit on a file is where the manual says.
#include "absl/strings/str_replace.h"
#include "framework/input/document.h"
#include "framework/input/document_size.h"
#include "framework/input/workload_reader.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

std::string Times(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST_CASE("values are counted outside strings and comments") {
  const std::string commas(2'000'000, ',');
  CHECK(CheckDocumentSize(commas, "f").ok());
  CHECK(CheckDocumentSize(Times(250'001, "[[task]]\n"), "f").ToString() ==
        Has{"f:250001: here the file passes the limit of 250000 [[task]] tables"});
  CHECK(CheckDocumentSize("\n" + commas + ",", "f").ToString() ==
        Has{"f:2: here the file passes the limit of 2000000 values"});
  for (const std::string& text : {"a = '" + commas + "'", "a = 1 #" + commas,
                                  R"(a = "\")" + commas + "\"", "a = '''\n'" + commas + "'''"}) {
    CHECK(CheckDocumentSize(text, "f").ok());
  }
  CHECK(ErrorOf(ParseWorkload("/* #1, it's */ {\"a\": [" + commas, "f")) ==
        Has{"limit of 2000000 values"});
  CHECK(CheckDocumentSize("{ // " + std::string(999, '.') + commas, "f", Syntax::kJson).ok());
}

TEST_CASE("a deep key is refused before it is parsed, wherever it hides") {
  const std::string key = Times(100'000, "a.") + "a";
  for (const std::string& text :
       {key + " = 1", "[" + key + "]", "a = ['#', {" + key + " = 1}]",
        "a = ['''\n#'''', {" + key + " = 1}]", Times(100'000, "'='.") + "a = 1"}) {
    CHECK(ErrorOf(ParseWorkload(text, "f")) == Has{"nested more than 64 deep"});
  }
}

// A sweep's partial file reaches the parser unchecked.
TEST_CASE("JSON that ends inside a character is refused") {
  CHECK(ErrorOf(ParseLooseJson("{\"a key of some length\xf0", "f")) == Has{"not valid JSON"});
}

TEST_CASE("variants count with all that they copy") {
  std::string variants;
  for (int number = 0; number < 200; ++number)
    variants += "[[variant]]\nname = 'v" + std::to_string(number) + "'\n";
  const auto workload = [](int steps) {
    return "task = [{ name = 'a', do = [" + Times(steps, "'yield',") + "] }]\n";
  };
  CHECK(Ok(ParseWorkload(workload(1) + variants, "f")).variants.size() == 200);
  CHECK(ErrorOf(ParseWorkload(workload(1) + variants + "[[variant]]", "f")) ==
        Has{"f:402: the limit is 200 variants"});
  CHECK(ErrorOf(ParseWorkload(workload(10'000) + variants, "f")) ==
        Has{"the variants, each written out, pass the limit"});
  const std::string fresh =
      absl::StrReplaceAll(variants, {{"name =", "fresh = true\n" + workload(50) + "name ="}});
  CHECK(Ok(ParseWorkload(workload(10'000) + fresh, "f")).variants.size() == 200);
}

}  // namespace
}  // namespace plugsched
