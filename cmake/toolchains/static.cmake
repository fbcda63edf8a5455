# What both static builds share.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RWHEEL_LIBRARIES)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -Wl,--gc-sections")
set(PKG_CONFIG_ARGN --static)
set(ZLIB_USE_STATIC_LIBS ON)
