cmake_minimum_required(VERSION 3.20)
project(block LANGUAGES C)

# An installed tilegen or, with -DTILEGEN_GIT=URL, one that is fetched and built.
if(TILEGEN_GIT)
  include(FetchContent)
  FetchContent_Declare(tilegen GIT_REPOSITORY "${TILEGEN_GIT}" GIT_TAG main)
  FetchContent_MakeAvailable(tilegen)
else()
  find_package(tilegen 0.1 REQUIRED)
endif()
tilegen_add_catalog(up.yaml)
tilegen_add_catalog(down.yaml)

find_package(CUDAToolkit REQUIRED) # main.c allocates device memory
add_executable(block main.c)
target_link_libraries(block PRIVATE up::up down::down CUDA::cudart_static)
