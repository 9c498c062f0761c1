#pragma once

#include "sizing/recommender/vpa_recommender.hpp"

namespace plumb::cli {

/// The recommender's view, once its recommendation is in the VPA's status. Of the stored
/// conditions, those stay that the recommender does not replace.
sizing::VpaView with_own_recommendation(sizing::VpaRecommender& recommender);

}  // namespace plumb::cli
