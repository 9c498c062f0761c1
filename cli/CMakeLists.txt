find_package(ZLIB REQUIRED)

plumb_library(cli . COLD)
target_link_libraries(cli PUBLIC spans PRIVATE ZLIB::ZLIB ${YAML_LIBRARY})

file(GLOB embedded CONFIGURE_DEPENDS completion/plumb.* report/page/* replay/*.css)
plumb_embed(cli ${embedded} ${PROJECT_SOURCE_DIR}/deploy/helm/plumb/crds/sizingpolicies.yaml)
