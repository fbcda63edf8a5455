# Lists the C++ files of the current folder, leaving out those written for another system.
function(rwheel_sources result folder)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS "${folder}/*.cpp")
    if(WIN32)
        list(FILTER files EXCLUDE REGEX "_posix(_test)?\\.cpp$")
        # The macros of windows.h must not reach portable code.
        file(GLOB_RECURSE system_files "${folder}/*_win32*.cpp")
        set_source_files_properties(${system_files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    else()
        list(FILTER files EXCLUDE REGEX "_win32(_test)?\\.cpp$")
    endif()
    set(${result} ${files} PARENT_SCOPE)
endfunction()

function(rwheel_warnings target)
    if(MSVC)
        target_compile_options(${target} PRIVATE /W4 /utf-8)
    else()
        # Designated initialisers leave out members on purpose.
        target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
    endif()
    # GCC 12 reports these inside std::string and std::optional once they are inlined (its bugs 105329 and 80635).
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
        # In a batch, it takes each file for a header.
        target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
    endif()
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR "${RWHEEL_WERROR}")
endfunction()

# Makes the current folder the library rwheel_<layer>.
# USES names the layers that it builds on; LINKS names outside libraries, which stay out of its headers.
# PARTS puts its folders in order: each may include only the layer's own files, and the folders before it.
function(rwheel_layer layer)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS;PARTS")
    rwheel_sources(sources "${CMAKE_CURRENT_SOURCE_DIR}")
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.h")

    list(JOIN RWHEEL_LAYERS "," order)
    list(JOIN arg_PARTS "," parts)
    add_custom_command(
        OUTPUT includes.checked
        COMMAND "${CMAKE_COMMAND}" -DLAYER=${layer} -DORDER=${order} -DPARTS=${parts} "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}"
                -P "${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake"
        COMMAND "${CMAKE_COMMAND}" -E touch includes.checked
        DEPENDS ${sources} ${headers}
        COMMENT "Checking the includes of ${layer}/"
        VERBATIM)

    add_library(rwheel_${layer} STATIC ${sources} includes.checked)
    set_target_properties(rwheel_${layer} PROPERTIES LINKER_LANGUAGE CXX OPTIMIZE_DEPENDENCIES ON)
    list(TRANSFORM arg_USES PREPEND rwheel_)
    target_link_libraries(rwheel_${layer} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
    target_include_directories(rwheel_${layer} PUBLIC "${PROJECT_SOURCE_DIR}/src")
    rwheel_warnings(rwheel_${layer})
endfunction()
