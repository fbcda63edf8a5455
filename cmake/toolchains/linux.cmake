# Builds a Linux program that needs no shared library.
# RWHEEL_LIBRARIES names the folder that scripts/libraries has filled.
set(CMAKE_PREFIX_PATH "${RWHEEL_LIBRARIES}")
set(OPENSSL_USE_STATIC_LIBS ON)

include("${CMAKE_CURRENT_LIST_DIR}/static.cmake")
