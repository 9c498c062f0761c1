#pragma once

#include "cli/export/files.hpp"
#include "cli/export/yaml_editor.hpp"
#include "kube/base/name.hpp"

namespace plumb::cli::exporting {

/// A chart that the user's `helm` renders, without a cluster. Helm prints its own errors. A failure
/// to write a temporary file throws `std::system_error`.
class HelmChart {
 public:
  struct Rendering {
    std::string release;
    Name ns;
    /// The texts of the values files. A later one overrides an earlier one.
    std::vector<std::string> values;
    bool checks_schema = true;
  };

  /// `helm` is the program to run.
  explicit HelmChart(std::string helm) : helm_(std::move(helm)) {}

  /// Packs a folder, copies an archive, or downloads a reference, once. `version` may be empty.
  Result<> load(const std::string& chart, const std::string& version);

  /// The objects, in an order that does not depend on their content.
  Result<std::vector<Tree>> render(const Rendering& rendering) const;

  /// The values that the templates see, with the defaults of the chart and of its subcharts.
  Result<Tree> merged_values(const Rendering& rendering) const;

 private:
  Result<std::string> run(std::vector<std::string> arguments) const;
  Result<std::vector<Tree>> render(const std::filesystem::path& chart, const Rendering& rendering,
                                   std::vector<std::string> flags) const;

  std::string helm_;
  TemporaryFolder folder_;
  std::filesystem::path archive_;
};

}  // namespace plumb::cli::exporting
