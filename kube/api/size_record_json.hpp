#pragma once

#include "kube/api/size_record.hpp"
#include "kube/base/json_text.hpp"

namespace plumb::kube {

class Json;

nlohmann::json encode_sizes(const Sizes& sizes);
nlohmann::json encode_peaks(const DailyPeaks& peaks);
nlohmann::json encode_evidence(const Evidence& evidence);
nlohmann::json encode_rollback(const Rollback& rollback);
nlohmann::json encode_size_record(const SizeRecord& record);

/// All of these throw `DecodeError`.
Sizes decode_sizes(const Json& json);
DailyPeaks decode_peaks(const Json& json);
Evidence decode_evidence(const Json& json);
Rollback decode_rollback(const Json& json);
SizeRecord decode_size_record(const Json& json);

}  // namespace plumb::kube
