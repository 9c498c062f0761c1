# plumb_embed(TARGET FILE...) compiles text files into a target. For `page/report.css`, the header
# "embedded/report_css.hpp" defines the string_view `plumb::embedded::report_css`.
#
# The headers are written while configuring, so that the linter finds them without a build. Editing
# a file configures again.
function(plumb_embed target)
  set(root ${PROJECT_BINARY_DIR}/generated)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${root}/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once

#include <string_view>

namespace plumb::embedded {
inline constexpr std::string_view @name@ = R"plumb_embedded(@text@)plumb_embedded";
}
]])
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${root})
endfunction()
