#include <gtest/gtest.h>

#include "bootstrap/commands/report/formats.hpp"

namespace plumb::cli::report {
namespace {

TEST(ReportCsv, TextIsNeverAFormulaWhicheverTheSeparator) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"web-1", "web-1"},
      {"=1+1", "'=1+1"},
      {"+1", "'+1"},
      {"-1", "'-1"},
      {"@SUM(A1)", "'@SUM(A1)"},
      {" =1", " '=1"},
      {"a;=1", R"("a;'=1")"},
      {R"(a,"=1")", R"("a,""'=1""")"},
  };
  for (const auto& [text, cell] : rows) EXPECT_EQ(csv_text(text), cell);
  EXPECT_EQ(csv_text("\t=1\r\n=2\x1b").find_first_of("\t\r\n\x1b"), std::string::npos);
}

}  // namespace
}  // namespace plumb::cli::report
