#include <fstream>

#include <gmock/gmock.h>

#include "kube/base/scanner.hpp"
#include "sizing/base/conditions.hpp"

namespace plumb::sizing {
namespace {

TEST(ConditionTable, MatchesTheReferencePage) {
  std::ifstream page{PLUMB_SOURCE_DIR "/docs/reference/annotations-conditions-events.md"};
  std::vector<std::string> documented;
  bool is_in_section = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with('#')) is_in_section = line == "## Conditions";
    if (!is_in_section || !line.starts_with("| `")) continue;
    const auto cells = kube::split(line, "|");
    documented.push_back(fmt::format("{}|{}|{}", cells.at(1), cells.at(2), cells.at(3)));
  }

  std::vector<std::string> declared;
  declared.reserve(condition_table.size());
  for (const auto& [type, author, warns] : condition_table) {
    declared.push_back(fmt::format(" `{}` | {} | {} ", type,
                                   author == Author::recommender ? "recommender" : "updater",
                                   warns == Warns::no ? "no" : "yes"));
  }
  EXPECT_THAT(documented, testing::UnorderedElementsAreArray(declared));
}

}  // namespace
}  // namespace plumb::sizing
