#include "cli/export/yaml_editor.hpp"

#include <random>

#include <gmock/gmock.h>

#include "kube/base/text.hpp"

namespace plumb::cli::exporting {
namespace {

/// The text after the edits, or the error.
std::string after(std::string text, const std::vector<YamlEdit>& edits) {
  const auto result = YamlEditor::parse(std::move(text)).and_then([&](YamlEditor editor) {
    return editor.edit(0, edits).and_then([&] { return editor.edited(); });
  });
  return result ? result->original() : result.error().message;
}

std::string with_cpu(std::string text, std::string value = "600m") {
  return after(std::move(text), {{{"app", "requests", "cpu"}, std::move(value)}});
}

TEST(YamlEditor, ChangesOnlyTheValue) {
  EXPECT_EQ(with_cpu("\xef\xbb\xbf# é😀\r\napp:\r\n  requests: {cpu:  '1' } # ü"),
            "\xef\xbb\xbf# é😀\r\napp:\r\n  requests: {cpu:  '600m' } # ü");
  EXPECT_EQ(with_cpu("app: {requests: {cpu: 100m}}", "2"), "app: {requests: {cpu: 2}}");
  EXPECT_EQ(with_cpu(R"({"app":{"requests":{"cpu":1}}})"),
            R"({"app":{"requests":{"cpu":"600m"}}})");
}

TEST(YamlEditor, AddsKeysInTheStyleOfTheFile) {
  EXPECT_EQ(with_cpu("app:\r\n    image: x # y\r\nz: 1"),
            "app:\r\n    image: x # y\r\n    requests:\r\n        cpu: 600m\r\nz: 1");
  EXPECT_EQ(with_cpu("app: {} # none\n  # requests:\n"),
            "app: # none\n  requests:\n    cpu: 600m\n  # requests:\n");
  EXPECT_EQ(with_cpu("app: {image: x}\n"), "app: {image: x, requests: {cpu: 600m}}\n");
  EXPECT_EQ(with_cpu("{\n\t\"app\": {\n\t\t\"a\": 1\n\t}\n}"),
            "{\n\t\"app\": {\n\t\t\"a\": 1,\n\t\t\"requests\": {\n\t\t\t\"cpu\": "
            "\"600m\"\n\t\t}\n\t}\n}");
  EXPECT_EQ(with_cpu("# nothing"), "# nothing\napp:\n  requests:\n    cpu: 600m");
  EXPECT_EQ(with_cpu("---\n"), "---\napp:\n  requests:\n    cpu: 600m\n");
}

TEST(YamlEditor, LeavesAloneWhatOthersMayShare) {
  EXPECT_EQ(with_cpu("app:\n  requests: &r {cpu: 1}"), "app.requests at line 2 has an anchor");
  EXPECT_EQ(with_cpu("a: &r {cpu: 1}\napp: {requests: *r}"), "app.requests at line 2 is an alias");
  EXPECT_EQ(with_cpu("a: &r {b: 1}\napp: {<<: *r}"), "app at line 2 has a merge key");
  EXPECT_EQ(with_cpu("app: {}\napp: {}"), "the document at line 1 has app twice");
  EXPECT_EQ(with_cpu("app: [1]"), "app at line 1 is not a mapping");
  EXPECT_EQ(with_cpu("a: &r 1\napp: {b: *r}"), "a: &r 1\napp: {b: *r, requests: {cpu: 600m}}");
}

TEST(YamlEditor, RefusesAnEditThatWouldChangeAnotherValue) {
  EXPECT_THAT(with_cpu("app:\n  script: |\n    no final newline"),
              testing::HasSubstr("without changing something else"));
}

/// Writes documents in which any part of `a.b.c` may be missing or empty.
class RandomYaml {
 public:
  explicit RandomYaml(unsigned seed) : random_(seed), step_(1 + pick(4), ' ') {}

  std::string document() {
    auto text =
        one_of({"", "---\n", "# é\n\n"}) + block(0, "") + one_of({"", "...\n", "---\nz: 1\n"});
    if (pick(3) == 0 && !text.ends_with("text\n") && !text.ends_with("\n\n")) text.pop_back();
    return one_of({"", "\xef\xbb\xbf"}) + kube::replace_all(text, "\n", one_of({"\n", "\r\n"}));
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }
  std::string one_of(const std::vector<std::string>& texts) { return texts[pick(texts.size())]; }
  std::string comment() { return one_of({"", "", " # ü😀: {"}); }
  std::string quantity() { return one_of({"1", "100m", "'0.5'", "\"2\"", "~"}); }
  static std::string key(int depth) { return {static_cast<char>('a' + depth), ':'}; }

  // NOLINTBEGIN(misc-no-recursion)
  std::string flow(int depth, const std::string& indent) {
    if (depth == 3) return quantity();
    if (pick(4) == 0) return one_of({"{}", "{ }", "null"});
    const auto gap = one_of({" ", comment() + "\n" + indent + step_});
    auto text = '{' + gap + "x: [1, \"é\"]";
    if (pick(4) > 0) text += ',' + gap + key(depth) + ' ' + flow(depth + 1, indent + step_);
    return text + one_of({"", ","}) + gap + '}';
  }

  std::string block(int depth, const std::string& indent) {
    const auto other = [&] {
      return one_of({"", indent + "y: |\n" + indent + " text\n", indent + "y:\n" + indent + "- ö\n",
                     indent + "y: two\n" + indent + " lines\n\n", indent + "y:\n", "# note\n"});
    };
    auto text = indent + "x: 1" + comment() + '\n';
    if (pick(5) == 0) return text + other();
    text += indent + key(depth);
    if (depth < 2 && pick(3) > 0) {
      text += comment() + '\n' + block(depth + 1, indent + step_);
    } else {
      text += one_of({"", ' ' + flow(depth + 1, indent), ' ' + flow(depth + 1, indent)}) +
              comment() + '\n';
    }
    return text + other();
  }
  // NOLINTEND(misc-no-recursion)

  std::mt19937 random_;
  std::string step_;
};

TEST(YamlEditor, KeepsEverythingElseInRandomDocuments) {
  const std::vector<YamlEdit> edits{{{"a", "b", "c"}, "600m"}, {{"a", "new", "c"}, "1Gi"}};
  const auto count = [](const std::string& text, std::string_view part) {
    return kube::split(text, part).size() - 1;
  };
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const auto before = RandomYaml{seed}.document();
    const auto text = after(before, edits);
    SCOPED_TRACE(fmt::format("seed {}:\n{}\nbecame:\n{}", seed, before, text));
    auto expected = nlohmann::json(YamlEditor::parse(before).value().documents().front());
    expected.merge_patch({{"a", {{"b", {{"c", "600m"}}}, {"new", {{"c", "1Gi"}}}}}});
    ASSERT_EQ(nlohmann::json(YamlEditor::parse(text).value().documents().front()), expected);
    ASSERT_EQ(count(text, "# ü😀: {"), count(before, "# ü😀: {"));
    ASSERT_EQ(count(text, "\r\n"), count(before, "\r") > 0 ? count(text, "\n") : 0);
    ASSERT_EQ(text.ends_with('\n'), before.ends_with('\n'));
    ASSERT_EQ(after(text, edits), text);
  }
}

}  // namespace
}  // namespace plumb::cli::exporting
