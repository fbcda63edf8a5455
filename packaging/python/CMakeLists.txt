# What scikit-build-core runs to fill a wheel. It compiles nothing itself, so that a wheel holds the very program
# that the scripts build.
cmake_minimum_required(VERSION 3.25)
project(rwheel_wheel LANGUAGES NONE)

set(RWHEEL_PROGRAM "" CACHE FILEPATH "The program to pack; by default, scripts/run builds one")
set(RWHEEL_NOTICES "" CACHE FILEPATH "The licences of the libraries in that program")

if(NOT RWHEEL_PROGRAM)
    if(NOT CMAKE_HOST_LINUX)
        message(FATAL_ERROR "rwheel is built on Linux. For Windows, install the wheel that scripts/release makes there.")
    endif()
    get_filename_component(root ../.. ABSOLUTE)
    # The first cmake on PATH may be a Python script, which pip's isolation breaks.
    cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)
    set(ENV{PATH} "${cmake_folder}:$ENV{PATH}")
    execute_process(COMMAND env RWHEEL_INSTALL_NOTHING=1 "${root}/scripts/run" --version COMMAND_ERROR_IS_FATAL ANY)
    set(RWHEEL_PROGRAM "${root}/build/rwheel")
endif()

install(PROGRAMS "${RWHEEL_PROGRAM}" DESTINATION "${SKBUILD_SCRIPTS_DIR}")
install(FILES ${RWHEEL_NOTICES} DESTINATION "${SKBUILD_METADATA_DIR}/licenses")
