set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

add_compile_options(
  -Wall -Wextra -Wconversion -Werror
  # Designated initialisers leave out the members whose default is wanted.
  -Wno-missing-field-initializers
  # Recommendations equal upstream's to the last bit only without fused multiply-add.
  -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 misreports both inside std::string and std::optional when it optimises.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  # g++ collects its own garbage only above 1 GB. That builds faster.
  add_compile_options(--param=ggc-min-heapsize=1000000)
else()
  # clang 19 reports this inside libstdc++ 12's std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations -Wno-error)
endif()
include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(PLUMB_VERSION="${PROJECT_VERSION}")

set(PLUMB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PLUMB_SANITIZE)
  add_compile_options(-O1 -fsanitize=${PLUMB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${PLUMB_SANITIZE})
endif()
