// Holds the source against the table of folders in ARCHITECTURE.md.

#include <map>

#include <gtest/gtest.h>

#include "tests/docs/project_files.hpp"

namespace plumb::docs {
namespace {

struct Row {
  /// Ends in `/`, or in `/*/` for each subfolder that has no row of its own.
  std::string folder;
  /// Prefixes of what it may not include, even through another header.
  std::vector<std::string> forbidden;
};

class Includes : public testing::Test {
 protected:
  Includes() {
    for (const auto& cells : table_rows("ARCHITECTURE.md", "Folders")) {
      rows.push_back(
          {parts_after(cells.at(0), "`", "`").at(0), parts_after(" " + cells.at(2), " `", "`")});
    }
    std::set<std::string> top_folders;
    for (const auto& row : rows) top_folders.insert(row.folder.substr(0, row.folder.find('/')));
    for (const auto& folder : top_folders) {
      for (const auto& file : files_in(folder)) {
        if (file.extension() != ".hpp" && file.extension() != ".cpp") continue;
        for (const auto& header : parts_after("\n" + text_of(file), "\n#include ", "\n")) {
          includes[file].insert(header.substr(1, header.find_first_of("\">", 1) - 1));
        }
        includes.try_emplace(file);
      }
    }
  }

  std::vector<Row>::const_iterator row_of(const Path& file) const {
    const auto own = std::ranges::find(rows, file.parent_path().string() + "/", &Row::folder);
    const auto pattern = file.parent_path().parent_path().string() + "/*/";
    return own != rows.end() ? own : std::ranges::find(rows, pattern, &Row::folder);
  }

  /// Directly or through other headers.
  std::set<std::string> reached_from(const std::string& file) const {
    std::set<std::string> reached;
    for (std::vector pending{file}; !pending.empty();) {
      const auto found = includes.find(pending.back());
      pending.pop_back();
      if (found == includes.end()) continue;
      for (const auto& header : found->second) {
        if (reached.insert(header).second) pending.push_back(header);
      }
    }
    return reached;
  }

  std::vector<Row> rows;
  std::map<std::string, std::set<std::string>> includes;
};

TEST_F(Includes, EachFolderHasARowAndEachRowAFolder) {
  ASSERT_FALSE(rows.empty());
  std::set<std::string> used;
  for (const auto& [file, headers] : includes) {
    ASSERT_NE(row_of(file), rows.end()) << "ARCHITECTURE.md has no row for the folder of " << file;
    used.insert(row_of(file)->folder);
  }
  for (const auto& row : rows) EXPECT_TRUE(used.contains(row.folder)) << row.folder;
}

TEST_F(Includes, GoOnlyToTheSameFolderOrToOneHigherInTheTable) {
  for (const auto& [file, headers] : includes) {
    for (const auto& header : headers) {
      if (!includes.contains(header) || Path{header}.parent_path() == Path{file}.parent_path()) {
        continue;
      }
      EXPECT_TRUE(row_of(header) < row_of(file)) << file << " includes " << header;
    }
  }
}

TEST_F(Includes, NeverReachWhatTheTableForbids) {
  for (const auto& [file, headers] : includes) {
    const auto row = row_of(file);
    if (row == rows.end()) continue;
    const auto reached = reached_from(file);
    for (const auto& prefix : row->forbidden) {
      const auto first = reached.lower_bound(prefix);
      if (first != reached.end() && first->starts_with(prefix)) {
        ADD_FAILURE() << file << " includes " << *first << ", perhaps through another header";
      }
    }
  }
}

}  // namespace
}  // namespace plumb::docs
