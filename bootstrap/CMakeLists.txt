add_subdirectory(listeners)
add_subdirectory(flags)

plumb_sources(sources options)
add_library(options ${sources})
target_link_libraries(options PUBLIC flags listeners kube_client sizing)
plumb_unity(options)

find_package(ZLIB REQUIRED)

plumb_sources(sources commands spans)
add_library(commands ${sources})
target_link_libraries(commands PUBLIC options kube_client sizing listeners ZLIB::ZLIB ${CCTZ_LIBRARY})
plumb_embed(commands commands/completion/plumb.bash commands/completion/plumb.fish
            commands/completion/plumb.zsh)
file(GLOB report_page CONFIGURE_DEPENDS commands/report/page/*)
plumb_embed(commands ${report_page})
plumb_unity(commands)
plumb_embed(commands commands/replay/replay.css)

plumb_sources(sources serve)
add_executable(plumb main.cpp ${sources})
target_link_libraries(plumb PRIVATE actors commands options)
target_compile_definitions(plumb PRIVATE PLUMB_VERSION="${PROJECT_VERSION}")
plumb_unity(plumb)
