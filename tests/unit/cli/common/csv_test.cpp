#include "cli/common/csv.hpp"

#include <gtest/gtest.h>

namespace plumb::cli {
namespace {

TEST(Csv, TextIsNeverAFormulaWhicheverTheSeparator) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"web-1", "web-1"}, {"=1+1", "'=1+1"},      {"+1", "'+1"},
      {"-1.50", "-1.50"}, {"-1+1", "'-1+1"},      {"@SUM(A1)", "'@SUM(A1)"},
      {" =1", " '=1"},    {"a;=1", R"("a;'=1")"}, {R"(a,"=1")", R"("a,""'=1""")"},
  };
  for (const auto& [text, cell] : rows) EXPECT_EQ(csv_row({&text, 1}), cell + "\n");
  const std::vector<std::string> cells{"", "\t=1\r\n=2\x1b", "1.5"};
  EXPECT_EQ(csv_row(cells), R"(,\t=1\r\n=2\x1b,1.5)" + std::string{"\n"});
}

}  // namespace
}  // namespace plumb::cli
