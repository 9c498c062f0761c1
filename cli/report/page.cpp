#include <array>
#include <ostream>

#include <nlohmann/json.hpp>
#include <openssl/sha.h>

#include "cli/report/formats.hpp"
#include "embedded/report_cells_js.hpp"
#include "embedded/report_css.hpp"
#include "embedded/report_draw_js.hpp"
#include "embedded/report_grid_js.hpp"
#include "embedded/report_html.hpp"
#include "embedded/report_page_js.hpp"
#include "kube/base/base64.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli::report {
namespace {

/// The page's policy lets only the script with this hash run.
std::string script_hash(std::string_view script) {
  std::array<char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(script.data()), script.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return kube::encode_base64({digest.data(), digest.size()});
}

/// JSON in ASCII and without `<`, so that no text in it can end its element.
std::string data_block(const Report& report) {
  const auto json = document_of(report, Histograms::included)
                        .dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return kube::replace_all(json, "<", "\\u003c");
}

}  // namespace

void write_page(const Report& report, std::ostream& out) {
  const auto script =
      fmt::format("{}\n{}\n{}\n{}", embedded::report_draw_js, embedded::report_grid_js,
                  embedded::report_cells_js, embedded::report_page_js);
  out << fmt::format(fmt::runtime(embedded::report_html), fmt::arg("style", embedded::report_css),
                     fmt::arg("script", script), fmt::arg("script_hash", script_hash(script)),
                     fmt::arg("data", data_block(report)));
}

}  // namespace plumb::cli::report
