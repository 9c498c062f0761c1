#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/base/result.hpp"

// From a file to its cells.
namespace plumb::cli {

/// Passes a file, gzipped or not, to `take` in UTF-8 chunks. The last chunk is empty. `-` is
/// standard input. An error names the file.
Result<> read_text(const std::string& path,
                   const std::function<Result<>(std::string_view chunk)>& take);

/// Stands for any run of spaces and tabs, as between kubectl's columns.
inline constexpr char blanks = ' ';

enum class Split : std::uint8_t { complete, open_quote, text_after_quote };

/// The cells, unquoted and trimmed.
Split split_cells(std::string_view line, char separator, std::vector<std::string>& cells);

}  // namespace plumb::cli
