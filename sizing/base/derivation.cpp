#include "sizing/base/derivation.hpp"

namespace plumb::sizing {

std::string StepRecorder::show(Amount amount) const {
  if (resource == Resource::cpu) return fmt::format("{}m", amount.value);
  const double mebibytes = static_cast<double>(amount.value) / (1024 * 1024);
  return mebibytes < 1024 ? fmt::format("{:.4g}Mi", mebibytes)
                          : fmt::format("{:.4g}Gi", mebibytes / 1024);
}

}  // namespace plumb::sizing
