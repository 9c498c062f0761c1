#include "kube/client/json_splitter.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/unit/api/objects.hpp"

namespace plumb::kube {
namespace {

using objects::error_of;

struct Pieces {
  std::vector<std::string> items;

  JsonSplitter::OnItem keep() {
    return [this](std::string_view item) -> Result<> {
      items.emplace_back(item);
      return {};
    };
  }
};

/// Objects whose strings are made of all that a splitter could mistake for structure.
std::vector<std::string> awkward_items() {
  const auto text =
      rc::gen::container<std::string>(rc::gen::elementOf(std::string{"\"\\{}[],: x"}));
  auto items = *rc::gen::resize(8, rc::gen::container<std::vector<std::string>>(text));
  for (auto& item : items) {
    item = nlohmann::json{{item, item}, {"items", {{{"a", item}}}}}.dump(*rc::gen::inRange(-1, 2));
  }
  return items;
}

void feed_in_random_chunks(JsonSplitter& splitter, std::string_view text) {
  while (!text.empty()) {
    const auto size = std::min(text.size(), *rc::gen::inRange<std::size_t>(1, 40));
    RC_ASSERT(splitter.feed(text.substr(0, size)).has_value());
    text.remove_prefix(size);
  }
}

RC_GTEST_PROP(Splitters, FindTheObjectsOfAStreamHoweverItIsCut, ()) {
  const auto items = awkward_items();
  const auto gap = *rc::gen::element<std::string>("", "\n", "\r\n");
  Pieces found;
  auto splitter = JsonSplitter::for_stream(found.keep());
  feed_in_random_chunks(splitter, fmt::format("{}{{\"cut\":", fmt::join(items, gap)));
  RC_ASSERT(found.items == items);
}

RC_GTEST_PROP(Splitters, FindTheItemsOfAListHoweverItIsCut, ()) {
  const auto items = awkward_items();
  Pieces found;
  auto splitter = JsonSplitter::for_array("items", 1, found.keep());
  feed_in_random_chunks(splitter, fmt::format(R"({{"a": "\" [", "items" : [ {} ], "z": [{{}}]}})",
                                              fmt::join(items, " ,\n")));
  RC_ASSERT(found.items == items);
  RC_ASSERT(splitter.envelope() == R"({"a":"\" [","items":[],"z":[{}]})");
}

TEST(Splitters, TakeOnlyTheArrayAtTheirDepthWhereverTwoCutsFall) {
  constexpr std::string_view text =
      R"({"result":[{}],"data":{"x":"\\","result":[{"a":"\\\"}"},{"result":[{}]}]}})";
  for (std::size_t first = 0; first <= text.size(); ++first) {
    for (auto second = first; second <= text.size(); ++second) {
      Pieces found;
      auto splitter = JsonSplitter::for_array("result", 2, found.keep());
      ASSERT_TRUE(splitter.feed(text.substr(0, first)) &&
                  splitter.feed(text.substr(first, second - first)) &&
                  splitter.feed(text.substr(second)));
      ASSERT_THAT(found.items, testing::ElementsAre(R"({"a":"\\\"}"})", R"({"result":[{}]})"));
      ASSERT_EQ(splitter.envelope(), R"({"result":[{}],"data":{"x":"\\","result":[]}})");
    }
  }
}

TEST(Splitters, StopAtWhatIsNoObjectTooLargeOrRefused) {
  Pieces found;
  EXPECT_EQ(error_of(JsonSplitter::for_stream(found.keep()).feed("<html>")),
            R"(the reply has "<html>" where an object should begin)");
  const auto endless = "{\"" + std::string(JsonSplitter::largest_item, 'x');
  for (auto splitter : {JsonSplitter::for_stream(found.keep()),
                        JsonSplitter::for_array("items", 1, found.keep())}) {
    EXPECT_EQ(error_of(splitter.feed(endless)), "an object in the reply is over 16 MiB");
  }
  int calls = 0;
  auto refusing = JsonSplitter::for_stream(
      [&](std::string_view) -> Result<> { return fail("no {}", ++calls); });
  EXPECT_EQ(error_of(refusing.feed("{}{}")), "no 1");
}

}  // namespace
}  // namespace plumb::kube
