#pragma once

#include <span>
#include <string>

namespace plumb::cli {

/// One line with its end. Each cell is quoted as RFC 4180 has it, and is never a formula to a
/// spreadsheet. A negative number would be marked as text.
std::string csv_row(std::span<const std::string> cells);

}  // namespace plumb::cli
