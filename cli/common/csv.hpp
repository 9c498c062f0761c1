#pragma once

#include <span>
#include <string>

namespace plumb::cli {

/// One line, including its newline. Cells are quoted as in RFC 4180, and escaped so that a
/// spreadsheet never runs one as a formula. That escaping also turns a negative number into text.
std::string csv_row(std::span<const std::string> cells);

}  // namespace plumb::cli
