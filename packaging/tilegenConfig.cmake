# Gives the program as tilegen::tilegen, the library as tilegen::libtilegen, and tilegen_add_catalog.
if(NOT TARGET tilegen::tilegen)
  get_filename_component(_tilegen_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_executable(tilegen::tilegen IMPORTED GLOBAL)
  set_target_properties(tilegen::tilegen PROPERTIES IMPORTED_LOCATION "${_tilegen_prefix}/bin/tilegen")
  add_library(tilegen::libtilegen SHARED IMPORTED GLOBAL)
  set_target_properties(tilegen::libtilegen PROPERTIES
    IMPORTED_LOCATION "${_tilegen_prefix}/lib/libtilegen.so.0"
    IMPORTED_SONAME libtilegen.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_tilegen_prefix}/include")
  unset(_tilegen_prefix)
endif()

# Gives the target NAME::NAME, after the config's name. The list of kernels comes from the config, so
# CMake runs again when that changes; only the kernels that differ are compiled again.
function(tilegen_add_catalog config)
  if(ARGN)
    message(FATAL_ERROR "tilegen_add_catalog takes one config, and was also given: ${ARGN}")
  endif()
  get_filename_component(config "${config}" ABSOLUTE)
  file(RELATIVE_PATH stem "${CMAKE_CURRENT_SOURCE_DIR}" "${config}")
  string(MD5 hash "${stem}")
  string(SUBSTRING "${hash}" 0 6 hash)
  string(MAKE_C_IDENTIFIER "${stem}_${hash}" stem)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tilegen/${stem}")
  get_target_property(program tilegen::tilegen IMPORTED_LOCATION)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${config}" "${program}")
  execute_process(COMMAND "${program}" generate "${config}" -o "${folder}" RESULT_VARIABLE status OUTPUT_QUIET)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "tilegen cannot generate a catalog from ${config}")
  endif()
  add_subdirectory("${folder}" "${folder}/cmake")
endfunction()
