#include "tests/sandbox/prometheus/remote_write.hpp"

#include <protozero/pbf_writer.hpp>

#include "kube/client/failure.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

/// Snappy's block format, with the whole text as one literal.
std::string as_snappy(std::string_view text) {
  constexpr char literal_with_four_bytes_of_length = '\xfc';
  std::string block;
  protozero::add_varint_to_buffer(&block, text.size());
  block += literal_with_four_bytes_of_length;
  for (const unsigned shift : {0U, 8U, 16U, 24U})
    block += static_cast<char>((text.size() - 1) >> shift);
  return block.append(text);
}

}  // namespace

void RemoteWriter::add(const std::string& metric, SeriesLabels labels,
                       std::span<const kube::Point> points) {
  labels["__name__"] = metric;
  {
    protozero::pbf_writer request{request_};
    protozero::pbf_writer series{request, 1};
    for (const auto& [name, value] : labels) {
      protozero::pbf_writer label{series, 1};
      label.add_string(1, name);
      label.add_string(2, value);
    }
    for (const auto& [at, value] : points) {
      protozero::pbf_writer sample{series, 2};
      sample.add_double(1, value);
      sample.add_int64(2, at.time_since_epoch() / 1ms);
    }
  }
  if (request_.size() > 4U << 20U) flush();
}

void RemoteWriter::flush() {
  throw_if_interrupted();
  if (request_.empty()) return;
  const auto response = server_.client().send({.method = kube::Method::post,
                                               .path = "/api/v1/write",
                                               .body = as_snappy(std::exchange(request_, {})),
                                               .content_type = "application/x-protobuf",
                                               .timeout = usual_patience});
  if (!response.ok()) throw Failure("Prometheus refused samples: {}", kube::describe(response));
}

}  // namespace plumb::sandbox
