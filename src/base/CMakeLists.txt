find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

rwheel_layer(base LINKS simdjson::simdjson)
if(WIN32)
    # The system's libraries for every layer.
    target_link_libraries(rwheel_base PUBLIC bcrypt cfgmgr32 ntdll rstrtmgr setupapi shlwapi winhttp)
    target_compile_definitions(rwheel_base PUBLIC _WIN32_WINNT=0x0A00 NOMINMAX= WIN32_LEAN_AND_MEAN)
    # Without futexes, GCC 12's own semaphore can lose a wake-up, and std::stop_callback waits on one.
    target_compile_definitions(rwheel_base PUBLIC _GLIBCXX_USE_POSIX_SEMAPHORE=1)
else()
    find_package(OpenSSL REQUIRED)
    target_link_libraries(rwheel_base PRIVATE OpenSSL::Crypto)
endif()
target_link_libraries(rwheel_base PUBLIC fmt::fmt Threads::Threads)
target_include_directories(rwheel_base SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
set_source_files_properties(product.cpp PROPERTIES COMPILE_DEFINITIONS "RWHEEL_VERSION=\"${PROJECT_VERSION}\"")
