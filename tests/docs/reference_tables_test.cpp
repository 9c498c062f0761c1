#include <gmock/gmock.h>

#include "sizing/settings/annotations.hpp"
#include "tests/docs/project_files.hpp"

namespace plumb::docs {
namespace {

constexpr auto reference_page = "docs/reference/annotations-conditions-events.md";

TEST(TheReference, HasEveryConditionWithItsAuthorAndWhetherItWarns) {
  std::multiset<std::string> documented;
  for (const auto& cells : table_rows(reference_page, "Conditions"))
    documented.insert(fmt::format("{} {} {}", cells.at(0), cells.at(1), cells.at(2)));
  std::multiset<std::string> declared;
  for (const auto& [type, author, warns, warning_reason] : sizing::condition_table) {
    declared.insert(fmt::format("`{}` {} {}", type,
                                author == sizing::Author::recommender ? "recommender" : "updater",
                                warns == sizing::Warns::no ? "no" : "yes"));
  }
  EXPECT_EQ(documented, declared);
}

TEST(TheReference, HasEveryAnnotation) {
  std::set<std::string> documented;
  for (const auto& cells : table_rows(reference_page, "Annotations"))
    documented.insert(cells.at(0));
  std::set<std::string> declared;
  for (const auto& annotation : sizing::vpa_annotations())
    declared.insert(fmt::format("`{}`", annotation.key));
  EXPECT_EQ(documented, declared);
}

}  // namespace
}  // namespace plumb::docs
