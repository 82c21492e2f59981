# For FetchContent and add_subdirectory. A catalog's kernels must be known while CMake configures, so
# this builds tilegen then, with its own Makefile, and imports it as find_package would.
cmake_minimum_required(VERSION 3.20)
project(tilegen LANGUAGES NONE)

find_program(TILEGEN_MAKE NAMES gmake make REQUIRED)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(copy "${CMAKE_CURRENT_BINARY_DIR}/source")

# A new version starts afresh, since it may have fewer files.
set(parts Makefile README.md LICENSE configs docs examples gen include packaging reference runtime simulator
          templates tools)
file(GLOB_RECURSE files CONFIGURE_DEPENDS gen/* include/* packaging/* reference/* runtime/*
     simulator/* templates/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files} Makefile)
string(MD5 listing "${files}")
if(NOT EXISTS "${copy}/${listing}")
  file(REMOVE_RECURSE "${copy}")
endif()
file(COPY ${parts} DESTINATION "${copy}")
file(TOUCH "${copy}/${listing}")

message(STATUS "Building tilegen")
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MAKELEVEL
          "${TILEGEN_MAKE}" -s -j${cores} install SETUP=no DESTDIR= PREFIX=../prefix
  WORKING_DIRECTORY "${copy}" RESULT_VARIABLE status OUTPUT_QUIET)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "tilegen does not build. It needs a C compiler, and libyaml and Jansson with their headers "
                      "(on Debian, libyaml-dev and libjansson-dev).")
endif()
include("${CMAKE_CURRENT_BINARY_DIR}/prefix/lib/cmake/tilegen/tilegenConfig.cmake")
