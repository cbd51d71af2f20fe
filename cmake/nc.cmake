# nc_add_library(NAME SOURCE [TARGET target] [FP_MODEL model] [OPTIONS option...])
#
# Makes the static library NAME from a file of kernels. What links to it can include "NAME.h".
# Set NC_EXECUTABLE if the compiler is not on the PATH.
include_guard(GLOBAL)
cmake_minimum_required(VERSION 3.25)

# netcat has the same name.
function(_nc_is_compiler result candidate)
    execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE version ERROR_QUIET TIMEOUT 10)
    if(NOT version MATCHES "^nc [0-9]")
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()

find_program(NC_EXECUTABLE nc VALIDATOR _nc_is_compiler REQUIRED)

function(nc_add_library name source)
    cmake_parse_arguments(PARSE_ARGV 2 NC "" "TARGET;FP_MODEL" "OPTIONS")
    if(NC_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "nc_add_library does not take: ${NC_UNPARSED_ARGUMENTS}")
    endif()
    if(NOT NC_TARGET AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
        set(NC_TARGET neon)
    elseif(NOT NC_TARGET)
        set(NC_TARGET x86-64)
    endif()
    if(NC_FP_MODEL)
        list(APPEND NC_OPTIONS --fp-model ${NC_FP_MODEL})
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(REPLACE_EXTENSION source LAST_ONLY tune.toml OUTPUT_VARIABLE tuning)
    file(GLOB tuning CONFIGURE_DEPENDS "${tuning}")
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.nc.d")
    file(MAKE_DIRECTORY "${folder}")
    add_custom_command(
        OUTPUT "${folder}/${name}.o" "${folder}/${name}.h"
        COMMAND "${NC_EXECUTABLE}" compile "${source}" --emit obj -o "${folder}/${name}.o"
                --depfile "${folder}/${name}.d" --target ${NC_TARGET} ${NC_OPTIONS}
        DEPENDS "${source}" "${NC_EXECUTABLE}" ${tuning}
        DEPFILE "${folder}/${name}.d"
        COMMENT "Compiling kernels ${source}"
        VERBATIM)
    add_library(${name} STATIC "${folder}/${name}.o" "${folder}/${name}.h")
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    target_include_directories(${name} INTERFACE "${folder}")
    # Only a `parallel for` needs this.
    find_library(NC_OPENMP NAMES libgomp.so.1 gomp HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    if(NC_OPENMP)
        target_link_libraries(${name} INTERFACE "-Wl,--push-state,--as-needed,${NC_OPENMP},--pop-state")
    endif()
endfunction()
