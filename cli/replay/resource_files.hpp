#pragma once

#include "cli/replay/usage_table.hpp"

namespace plumb::cli {

/// The CPU file's samples are buffered until the memory file is read.
inline constexpr std::size_t most_waiting_samples = 10'000'000;
inline constexpr std::size_t largest_saved_answer = std::size_t{64} << 20U;

/// Both return the number of samples that were left out for lack of CPU or of memory.
Result<std::size_t> read_usage_file(const std::string& path, const TableChoices& choices,
                                    const OnReading& on_reading);

/// Joins by name and time. Each file is a table, or the JSON with which Prometheus has answered
/// a range query.
Result<std::size_t> read_resource_files(const PerResource<std::string>& paths,
                                        const TableChoices& choices, const OnReading& on_reading);

}  // namespace plumb::cli
