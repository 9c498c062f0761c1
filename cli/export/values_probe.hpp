#pragma once

#include "cli/export/helm_chart.hpp"

namespace plumb::cli::exporting {

/// A rendering in which each value that may be a request or a limit is a quantity of its own.
struct ValuesProbe {
  std::vector<Tree> objects;
  /// The path in the values, by the quantity that was put there.
  std::map<std::string, YamlPath> markers;
};

/// The markers go into the last values of `rendering`, of which `own` is the parsed form.
Result<ValuesProbe> probe_values(const HelmChart& chart, HelmChart::Rendering rendering,
                                 const Tree& own);

}  // namespace plumb::cli::exporting
