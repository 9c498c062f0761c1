#pragma once

#include <map>
#include <span>

#include "messages/spans/span.hpp"

namespace plumb::tracing {

/// An `ExportTraceServiceRequest` in OTLP's JSON. Each span lasts from its message's sending to the
/// end of its handling.
std::string encode_otlp(std::span<const Span> spans,
                        const std::map<std::string, std::string>& resource);

/// How many spans a collector's reply of success says that it has refused.
std::size_t rejected_spans_in(std::string_view reply);

}  // namespace plumb::tracing
