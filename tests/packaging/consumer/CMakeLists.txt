# A project that runs its own test under vkdeps, as docs/install.md shows.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C)

include(FetchContent)
FetchContent_Declare(vkdeps GIT_REPOSITORY "${VKDEPS_URL}" GIT_TAG main)
FetchContent_MakeAvailable(vkdeps)

enable_testing()
add_test(NAME application COMMAND vkdeps run -- "${APPLICATION}")
