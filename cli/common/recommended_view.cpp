#include "cli/common/recommended_view.hpp"

namespace plumb::cli {

sizing::VpaView with_own_recommendation(sizing::VpaRecommender& recommender) {
  auto part = recommender.status_part(recommender.recommend(), {}, false);
  auto view = recommender.view();
  auto vpa = *view.vpa;
  for (auto& stored : vpa.status.conditions) {
    const bool is_about_history =
        sizing::has_type(stored, "LowConfidence") || sizing::has_type(stored, "HistoryImported");
    if (!is_about_history &&
        std::ranges::count(part.conditions, stored.type, &kube::Condition::type) == 0) {
      part.conditions.push_back(std::move(stored));
    }
  }
  vpa.status = {std::move(part.recommendation), std::move(part.conditions)};
  view.vpa = std::make_shared<const kube::Vpa>(std::move(vpa));
  return view;
}

}  // namespace plumb::cli
